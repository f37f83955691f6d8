// Real processes that share a real Redis.
import { randomBytes, randomUUID } from 'node:crypto';
import { askForWrites, createExecutor } from 'glovebox';
import { createRedisStore } from 'glovebox/redis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { approveAll, office, valueIn } from '../support/scripts.js';
import { connectStore, hasRedis, startRedis } from '../support/stores.js';
import { resumeAction, START, startReplica } from './replica.js';

test.each([undefined, '', [], 'a passphrase', randomBytes(16)])(
  'an encryptionKey of %o is refused',
  (encryptionKey) => {
    expect(() => createRedisStore({ eval() {} }, { encryptionKey })).toThrow('encryptionKey');
  },
);

describe.skipIf(!hasRedis)('with redis-server', () => {
  const encryptionKey = randomBytes(32).toString('base64');
  let redis;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.stop());

  test('one process pauses a run, two others resume it at once, and the write is made once', async () => {
    const counter = randomUUID();
    const paused = await startReplica(redis, counter, START).line();
    const [one, other] = await Promise.all([1, 2].map(() => startReplica(redis, counter, resumeAction(paused)).line()));
    expect(valueIn(one)).toEqual([paused.logs[0].message, { success: true, count: 1 }]);
    expect(other).toEqual(one);
    expect(await redis.client.get(counter)).toBe('1');
  });

  function setUp() {
    const prefix = `${randomUUID()}:`;
    const { module, made } = office();
    const executor = (options) =>
      createExecutor({
        modules: [module],
        policy: askForWrites,
        store: createRedisStore(redis.client, { prefix, ...options }),
      });
    return { executor, made, keys: () => redis.client.keys(`${prefix}[^{]*`) };
  }

  test('a run that was paused through ioredis resumes through node-redis', async () => {
    const { store, close } = await connectStore({ driver: 'ioredis', location: redis.url });
    onTestFinished(close);
    const options = { modules: [office().module], policy: askForWrites };
    const paused = await createExecutor({ ...options, store }).run('return modules.t.send(1)');
    const other = createExecutor({ ...options, store: createRedisStore(redis.client) });
    expect(valueIn(await other.resume(paused.runId, approveAll(paused)))).toEqual({ sent: 1 });
  });

  test('an encrypted record shows nothing, opens only with its key, and survives a change of key', async () => {
    const { executor, keys } = setUp();
    const paused = await executor({ encryptionKey }).run("return modules.t.send('private')");
    const [key] = await keys();
    expect(key + (await redis.client.hGet(key, 'value'))).not.toMatch(new RegExp(`private|${paused.runId}`));
    const newKey = randomBytes(32).toString('hex');
    for (const options of [{}, { encryptionKey: newKey }]) {
      expect((await executor(options).resume(paused.runId, approveAll(paused))).error.code).toBe('corrupt_record');
    }
    const rotated = executor({ encryptionKey: [newKey, encryptionKey] });
    expect(valueIn(await rotated.resume(paused.runId, approveAll(paused)))).toEqual({ sent: 'private' });
  });

  test('a record cannot be planted, or moved to another run', async () => {
    const { executor, keys, made } = setUp();
    const plain = await executor().run('await modules.t.send(1)');
    expect((await executor({ encryptionKey }).resume(plain.runId, approveAll(plain))).error.message).toContain(
      'not encrypted',
    );
    const [plainKey] = await keys();
    await executor({ encryptionKey }).run('await modules.t.send(2)');
    await redis.client.rename(
      (await keys()).find((key) => key !== plainKey),
      plainKey,
    );
    expect((await executor({ encryptionKey }).resume(plain.runId, approveAll(plain))).error.code).toBe(
      'corrupt_record',
    );
    expect(made).toEqual([]);
  });
});
