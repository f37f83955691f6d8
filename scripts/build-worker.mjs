// Bundles the worker into dist/worker.cjs, with the guest runtime and the polyfills embedded as strings.
// With one file, a worker needs permission to read nothing else of Glovebox.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

/** The polyfills contain code from these packages, so their licences are shipped beside the worker. */
const BUNDLED_LIBRARIES = ['core-js', '@exodus/bytes', 'papaparse'];

async function bundleForGuest(entry, options) {
  const settings = { bundle: true, write: false, format: 'iife', platform: 'neutral', target: 'node20' };
  const { outputFiles } = await build({ entryPoints: [entry], ...settings, ...options });
  return outputFiles[0].text;
}

async function bundlePolyfills(folder) {
  const files = readdirSync(folder).filter((file) => !file.endsWith('.d.ts'));
  const bundle = async (file) => [
    basename(file, '.ts'),
    await bundleForGuest(`${folder}/${file}`, { minify: true, mainFields: ['browser', 'main'] }),
  ];
  return Object.fromEntries(await Promise.all(files.map(bundle)));
}

export async function buildWorker() {
  // The banner and footer wrap the bundle, so that it evaluates to the `install` function and defines no global.
  const runtime = await bundleForGuest('sandbox/guest/main.ts', {
    globalName: 'guest',
    minifyWhitespace: true,
    banner: { js: '"use strict";(() => {' },
    footer: { js: 'return guest.install})()' },
  });
  const polyfills = await bundlePolyfills('sandbox/guest/polyfills');
  await build({
    entryPoints: ['sandbox/worker/main.ts'],
    outfile: 'dist/worker.cjs',
    bundle: true,
    platform: 'node',
    target: 'node20',
    define: { GUEST_RUNTIME: JSON.stringify(runtime), GUEST_POLYFILLS: JSON.stringify(polyfills) },
  });
  const notices = BUNDLED_LIBRARIES.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
  writeFileSync('dist/worker.LICENSES.txt', notices.join('\n\n'));
}
