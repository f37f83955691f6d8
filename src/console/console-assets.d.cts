// scripts/build-console.mjs bundles page/ into dist/console-assets.cjs. The assets are strings in a module, and not
// files to be read, so that they are still there when a host bundles Glovebox.
declare const assets: { script: string; style: string };
export = assets;
