// Writes the JavaScript in dist/. `tsc` adds the type declarations.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildCompiler } from './build-compiler.mjs';
import { buildLibrary } from './build-library.mjs';
import { buildWorker } from './build-worker.mjs';

process.chdir(join(import.meta.dirname, '..'));

rmSync('dist', { recursive: true, force: true });
await Promise.all([buildLibrary(), buildWorker(), buildCompiler()]);
