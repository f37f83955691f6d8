import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{js,ts}'],
    // Tests start real processes, which is slow on a small or busy machine.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The built package is loaded by Node itself, as it is for users.
    server: { deps: { external: [/\/dist\//] } },
    typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'test/tsconfig.json' },
  },
});
