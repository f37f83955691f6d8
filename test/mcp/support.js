import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { createExecutor } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { onTestFinished, vi } from 'vitest';
import { ROOT } from '../support/processes.js';

export const fixture = (name, ...args) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, 'fixtures', `${name}.mjs`), ...args],
});

export const reference = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'glovebox-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A module named `s`, closed with the test. */
export async function connect(options, name = 's') {
  const module = await connectMcp(name, options);
  onTestFinished(() => module.close());
  return module;
}

export const run = (module, code, options) => createExecutor({ modules: [module] }).run(code, options);

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

/** A server on loopback for the length of the test. */
export async function listen(handle, port = 0) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, port: server.address().port, stop };
}

/** Puts a handler of web requests on Node's server. */
export const bridge = (fetch) => async (request, response) => {
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const { method, headers } = request;
  const body = method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
  const url = `http://${headers.host}${request.url}`;
  const answer = await fetch(new Request(url, { method, headers, body, signal: gone.signal }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  if (!answer.body) return response.end();
  Readable.fromWeb(answer.body)
    .on('error', () => response.destroy())
    .pipe(response);
};

export const ERAS = ['modern', 'legacy'];

/** A real SDK client, joined in memory to the server that `factory` makes. */
export async function clientOf(factory, era, { capabilities, prepare } = {}) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  serveStdio(factory, { transport: far });
  const mode = era === 'modern' ? { pin: '2026-07-28' } : 'legacy';
  const client = new Client({ name: 'test', version: '1' }, { capabilities, versionNegotiation: { mode } });
  prepare?.(client);
  await client.connect(near);
  onTestFinished(() => client.close());
  return client;
}
