// Bundles the console's page into dist/console-assets.cjs, which holds its script and its style as strings.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The page contains code from these packages, so their licences are shipped beside it. */
const BUNDLED_LIBRARIES = ['preact', 'js-tokens'];

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [`src/console/page/${entry}`],
    bundle: true,
    minify: true,
    write: false,
    format: 'esm',
    target: ['chrome123', 'firefox121', 'safari17.5'],
  });
  return outputFiles[0].text;
}

export async function buildConsole() {
  const [script, style] = await Promise.all([bundle('main.tsx'), bundle('styles/index.css')]);
  mkdirSync('dist', { recursive: true });
  writeFileSync('dist/console-assets.cjs', `module.exports = ${JSON.stringify({ script, style })};\n`);
  const notices = BUNDLED_LIBRARIES.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
  writeFileSync('dist/console.LICENSES.txt', notices.join('\n\n'));
}
