import { defineConfig } from 'vitest/config';

export default defineConfig({
  // A few tests import source files. Vite cannot load the CommonJS ones among those, so it is given their builds.
  resolve: { alias: [{ find: /^\..*\/([\w-]+\.cjs)$/, replacement: `${import.meta.dirname}/dist/$1` }] },
  test: {
    include: ['test/**/*.test.{js,ts}'],
    // Tests start real processes, which is slow on a small or busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
    // The built package is loaded by Node itself, as it is for users.
    server: { deps: { external: [/\/dist\//] } },
    typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'test/tsconfig.json' },
  },
});
