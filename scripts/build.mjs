// Writes the JavaScript in dist/. `tsc` adds the type declarations.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { buildCompiler } from './build-compiler.mjs';
import { buildWorker } from './build-worker.mjs';

process.chdir(join(import.meta.dirname, '..'));

const sources = ['declarations', 'sandbox', 'src']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts'))
  // These run only as part of the worker's bundle.
  .filter((file) => !/^sandbox.(guest|worker)[\\/]/.test(file));

rmSync('dist', { recursive: true, force: true });
await build({ entryPoints: sources, outdir: 'dist', outbase: '.', format: 'esm', platform: 'node', target: 'node20' });
await Promise.all([buildWorker(), buildCompiler()]);
