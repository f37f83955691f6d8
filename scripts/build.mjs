// Writes the JavaScript in dist/. `tsc` adds the type declarations.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { buildCompiler } from './build-compiler.mjs';
import { buildWorker } from './build-worker.mjs';

process.chdir(join(import.meta.dirname, '..'));

const sources = ['declarations', 'sandbox', 'src']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => !file.endsWith('.d.ts'))
  // These run only as part of the worker's bundle.
  .filter((file) => !/^sandbox.(guest|worker)[\\/]/.test(file));

rmSync('dist', { recursive: true, force: true });
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const transpile = (extension, options) =>
  build({
    entryPoints: sources.filter((file) => file.endsWith(extension)),
    outdir: 'dist',
    outbase: '.',
    platform: 'node',
    target: 'node20',
    define: { PACKAGE_VERSION: JSON.stringify(version) },
    ...options,
  });
await transpile('.ts', { format: 'esm' });
await transpile('.cts', { format: 'cjs', outExtension: { '.js': '.cjs' } });
await Promise.all([buildWorker(), buildCompiler()]);
