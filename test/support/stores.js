import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createMemoryStore } from 'glovebox';
import { createClient } from 'redis';

export const hasRedis = spawnSync('redis-server', ['--version']).status === 0;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A real redis-server on loopback, and a client of it. */
export async function startRedis() {
  const port = await freePort();
  const server = spawn('redis-server', ['--bind', '127.0.0.1', '--port', String(port), '--save', ''], {
    stdio: 'ignore',
  });
  const url = `redis://127.0.0.1:${port}`;
  const client = createClient({ url, socket: { reconnectStrategy: 20 } }).on('error', () => {});
  await client.connect();
  async function stop() {
    client.destroy();
    server.kill('SIGKILL');
    await once(server, 'close');
  }
  return { url, client, server, stop };
}

/** A memory store that shows what it holds, and fails whenever `fails(operation, value)` says so. */
export function openStore() {
  const inner = createMemoryStore();
  const store = {
    records: new Map(),
    fails: () => false,
    async get(key) {
      if (store.fails('get')) throw new Error('connect ECONNREFUSED store.internal');
      return inner.get(key);
    },
    async compareAndSet(key, value, options) {
      if (store.fails('set', value)) throw new Error('connect ECONNREFUSED store.internal');
      const written = await inner.compareAndSet(key, value, options);
      if (written && !key.endsWith(':lease')) store.records.set(key, value);
      return written;
    },
    async rewrite(change) {
      const [[key, value]] = store.records;
      await store.compareAndSet(key, change(value), { version: (await inner.get(key)).version, ttlMs: 60_000 });
    },
  };
  return store;
}

/** A store as an earlier release left it. */
export async function storeHolding(records) {
  const store = createMemoryStore();
  for (const [key, value] of Object.entries(records))
    await store.compareAndSet(key, value, { version: 0, ttlMs: 60_000 });
  return store;
}
