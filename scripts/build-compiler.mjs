// Builds what a compiler process reads: its code as one file, and the declarations of a script's globals as another.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const BUNDLE = { bundle: true, platform: 'node', target: 'node20' };

export async function buildCompiler() {
  const watchdog = await build({ ...BUNDLE, entryPoints: ['src/compile/child/watchdog.ts'], write: false });
  await build({
    ...BUNDLE,
    entryPoints: ['src/compile/child/main.ts'],
    outfile: 'dist/src/compile/compiler.bundle.mjs',
    format: 'esm',
    define: { WATCHDOG: JSON.stringify(watchdog.outputFiles[0].text) },
  });
  writeFileSync('dist/src/compile/library.txt', '');
}
