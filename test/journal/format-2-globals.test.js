// Paused runs from before and after scripts had `csv`, `attach`, `input` and `scripts`. The fixture must never change.
import { readFileSync } from 'node:fs';
import { createMemoryStore, guardDataFlow, UNKNOWN_SOURCE } from 'glovebox';
import { expect, test } from 'vitest';
import { approveAll } from '../support/scripts.js';
import { createHost } from './hosts.js';

const fixture = JSON.parse(readFileSync(new URL('fixtures/format-2-globals.json', import.meta.url)));

async function resume({ runId, records }) {
  const store = createMemoryStore();
  for (const [key, value] of Object.entries(records))
    await store.compareAndSet(key, value, { version: 0, ttlMs: 60_000 });
  const { executor, made } = createHost({ store, scope: 'fixture', policy: guardDataFlow() });
  return { made, ...(await executor.resume(runId, approveAll(await executor.inspect(runId)))) };
}

test('an earlier run is replayed without the globals, and its author counts as having read untrusted text', async () => {
  const { value, seen } = await resume(fixture.withoutGlobals);
  expect(value).toEqual({ sent: ['own', 'undefined', 'undefined', 'undefined', { read: 1 }] });
  expect(seen).toContainEqual(UNKNOWN_SOURCE);
});

test('a later run keeps its input, saved script, time zone, file, sources and literals', async () => {
  expect(await resume(fixture.withGlobals)).toMatchObject({
    value: 8,
    made: [
      ['send', { hour: 9 }],
      ['send', { to: 'kim' }],
    ],
    attachments: [{ name: 'a.csv', data: btoa('n\r\n6') }],
    seen: [{ tool: 'read' }, { tool: 'send' }],
  });
});
