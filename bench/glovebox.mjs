// This folder is a package of its own, so it reaches the public entry points by their paths.
export * from '../dist/index.js';
