// Bundles the public entry points, and puts the code that they share in chunks.
// Bundling makes Glovebox faster to import, because Node takes about a millisecond for each file.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';

const ENTRY_POINTS = {
  index: 'src/index.ts',
  module: 'src/modules/index.ts',
  mcp: 'src/mcp/index.ts',
  agent: 'src/agent/index.ts',
  openapi: 'src/openapi/index.ts',
  openai: 'src/adapters/openai/index.ts',
  anthropic: 'src/adapters/anthropic/index.ts',
  'ai-sdk': 'src/adapters/ai-sdk/index.ts',
  gateway: 'src/gateway/index.ts',
  console: 'src/console/index.ts',
  redis: 'src/store/redis/index.ts',
  sqlite: 'src/store/sqlite/index.ts',
  postgres: 'src/store/postgres/index.ts',
  'store-contract': 'src/store/contract/index.ts',
  cli: 'src/cli/main.ts',
  loader: 'src/cli/config/loader.ts',
};

/** These stay separate CommonJS files, so that file tracers can find each `require` in them. */
const COMMON_JS_FILES = ['src/util/deferred-libraries.cts', 'sandbox/keep-glovebox-in-serverExternalPackages.cts'];

const keepCommonJs = {
  name: 'keep CommonJS',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.cjs$/ }, ({ path }) => ({ path: `./${basename(path)}`, external: true }));
  },
};

export async function buildLibrary() {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const sharedOptions = { outdir: 'dist', platform: 'node', target: 'node20' };
  await build({
    ...sharedOptions,
    entryPoints: COMMON_JS_FILES,
    entryNames: '[name]',
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  });
  await build({
    ...sharedOptions,
    entryPoints: ENTRY_POINTS,
    format: 'esm',
    bundle: true,
    splitting: true,
    packages: 'external',
    define: { PACKAGE_VERSION: JSON.stringify(version) },
    // V8 builds the character set of a `\p{…}` literal while it parses the file. This setting turns such literals into
    // `new RegExp` calls, which delays that work until the code runs.
    supported: { 'regexp-unicode-property-escapes': false },
    plugins: [keepCommonJs],
  });
}
