// Runs the zod tests again on the lowest zod that package.json allows, because src/schema/zod depends on zod's
// internals. That version is installed under the alias `zod-lowest`.
import { readFileSync } from 'node:fs';
import { callTool, defineModule } from 'glovebox/module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import './large-values.stress.test.js';
import './tool-schemas.unit.test.js';

vi.mock('zod', () => import('zod-lowest'));
vi.mock('zod/mini', () => import('zod-lowest/mini'));
vi.mock('zod/v3', () => import('zod-lowest/v3'));
// Node loads the built package itself, where the lines above have no effect. So the source is tested in its place.
vi.mock('glovebox/module', () => import('../../src/modules/index.js'));

const { peerDependencies } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));

test('these tests use the lowest zod that package.json allows', () => {
  const { major, minor, patch } = z.core.version;
  expect(`^${major}.${minor}.${patch}`).toBe(peerDependencies.zod);
});

test('Glovebox imports that zod too', async () => {
  // Glovebox wraps a shape in its own `z.object`, and zod tells an error map which schema an issue came from.
  const customError = vi.fn();
  z.config({ customError });
  onTestFinished(() => z.config({ customError: undefined }));
  const module = defineModule('m').registerFunction('f', { inputSchema: { name: z.string() } }, () => {});
  await expect(callTool(module, 'f', 'not an object')).rejects.toMatchObject({ reason: 'invalid_input' });
  expect(customError.mock.calls[0][0].inst._zod.version).toEqual(z.core.version);
});
