// Builds the JavaScript in dist/. The type declarations are added separately, by `tsc -p tsconfig.build.json`.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildCompiler } from './build-compiler.mjs';
import { buildConsole } from './build-console.mjs';
import { buildLibrary } from './build-library.mjs';
import { buildWorker } from './build-worker.mjs';

process.chdir(join(import.meta.dirname, '..'));

rmSync('dist', { recursive: true, force: true });
await Promise.all([buildLibrary(), buildWorker(), buildCompiler(), buildConsole()]);
