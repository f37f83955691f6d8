// encryptStore, around stores whose contents the tests read and alter.
import { createDecipheriv, randomBytes } from 'node:crypto';
import { createMemoryStore, encryptStore, listRuns } from 'glovebox';
import { expect, onTestFinished, test, vi } from 'vitest';

const ttlMs = 60_000;
const encryptionKey = randomBytes(32);
const index = { scope: 'tenant', status: 'paused', createdAt: 1 };

async function appendAll(store, key, header, entries) {
  const version = (await store.log.list({ limit: 10 })).some((run) => run.key === key) ? entries.length : 0;
  for (const [position, entry] of entries.entries())
    await store.log.append(key, header, { version: version + position, ttlMs, entry, position, index });
}

/** Stores two encrypted runs, `a` and `b`, and returns what the store underneath was given for each. */
async function setUp() {
  const inner = createMemoryStore();
  const stored = { a: { entries: [] }, b: { entries: [] } };
  function append(key, header, options) {
    stored[key].header = header;
    stored[key].entries.push(options.entry);
    return inner.log.append(key, header, options);
  }
  const store = encryptStore({ ...inner, log: { ...inner.log, append } }, { encryptionKey });
  for (const key of ['a', 'b']) await appendAll(store, key, `private ${key}`, ['private 0', 'private 1']);
  return { inner, store, stored };
}

test.each([undefined, '', [], 'a passphrase', randomBytes(16), [encryptionKey, undefined]].map((key) => [key]))(
  'an encryptionKey of %o is refused',
  (key) => {
    expect(() => encryptStore(createMemoryStore(), { encryptionKey: key })).toThrow('encryptionKey');
  },
);

test('something that is not a store is refused', () => {
  expect(() => encryptStore({}, { encryptionKey })).toThrow('get and compareAndSet');
});

test('the wrapper has a log and writeAhead only if the store has them', () => {
  const { get, compareAndSet, log } = createMemoryStore();
  expect(Object.keys(encryptStore({ get, compareAndSet }, { encryptionKey }))).toEqual(['get', 'compareAndSet']);
  const full = encryptStore({ get, compareAndSet, log, writeAhead: true }, { encryptionKey });
  expect(full).toMatchObject({ log: expect.any(Object), writeAhead: true });
});

test('headers and entries show nothing, and a header has the form that the first release decrypts', async () => {
  const { stored } = await setUp();
  expect(JSON.stringify(stored)).not.toContain('private');
  const [form, base64] = stored.a.header.split(':');
  const bytes = Buffer.from(base64, 'base64');
  const decipher = createDecipheriv(form, encryptionKey, bytes.subarray(0, 12));
  decipher.setAAD(Buffer.from('a')).setAuthTag(bytes.subarray(-16));
  expect(decipher.update(bytes.subarray(12, -16), undefined, 'utf8') + decipher.final('utf8')).toBe('private a');
});

test.each([
  ['entries that were reordered', ({ a }) => [a.header, a.entries.toReversed()], 'altered'],
  ['an entry that was repeated', ({ a }) => [a.header, [a.entries[0], a.entries[0]]], 'altered'],
  ['an entry from another run', ({ a, b }) => [a.header, [a.entries[0], b.entries[1]]], 'altered'],
  ['a header from another run', ({ a, b }) => [b.header, a.entries], 'altered'],
  ['a header in place of an entry', ({ a }) => [a.header, [a.header, a.entries[1]]], 'altered'],
  ['an entry in place of the header', ({ a }) => [a.entries[0], a.entries], 'altered'],
  ['a plain entry', ({ a }) => [a.header, [a.entries[0], 'planted']], 'not encrypted'],
])('a run with %s is corrupt', async (_, alter, message) => {
  const { inner, store, stored } = await setUp();
  await appendAll(inner, 'a', stored.a.header, stored.a.entries);
  expect(await store.log.read('a')).toEqual({ value: 'private a', version: 4, entries: ['private 0', 'private 1'] });

  await inner.log.remove('a');
  await appendAll(inner, 'a', ...alter(stored));
  await expect(store.log.read('a')).rejects.toMatchObject({
    name: 'CorruptRecordError',
    message: expect.stringContaining(message),
  });
});

test('a store with no key, or with another, says so, and lists the run with an empty header', async () => {
  const { inner } = await setUp();
  for (const store of [inner, encryptStore(inner, { encryptionKey: randomBytes(32) })]) {
    await expect(store.get('a')).rejects.toThrow('encrypted with a key that this store lacks');
    await expect(store.log.read('a')).rejects.toThrow('encrypted with a key that this store lacks');
    expect(await store.log.list({ limit: 1 })).toEqual([{ ...index, key: 'b', header: '' }]);
  }
});

test('a list leaves out the runs that have another key, and its warning names the key', async () => {
  const { inner } = await setUp();
  const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => emitWarning.mockRestore());
  expect((await listRuns(inner)).runs).toEqual([]);
  expect(emitWarning.mock.calls[0][1].detail).toContain('encrypted with a key that this store lacks');
});

test('after a change of key, a run may hold entries under both', async () => {
  const { inner } = await setUp();
  const store = encryptStore(inner, { encryptionKey: [randomBytes(32).toString('hex'), encryptionKey] });
  await store.log.append('a', 'new', { version: 2, ttlMs, entry: 'private 2', position: 2, index });
  expect((await store.log.read('a')).entries).toEqual(['private 0', 'private 1', 'private 2']);
  expect((await store.log.list({ limit: 2 })).map(({ header }) => header)).toEqual(['private b', 'new']);
});
