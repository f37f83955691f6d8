import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as OlderTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { callTool, ErrorCode } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import * as sdk1 from './fixtures/sdk1.mjs';
import * as sdk2 from './fixtures/sdk2.mjs';
import { bridge, clientOf, connect, ERAS, eventually, listen, run } from './support.js';

const namesOf = (module) => module.tools.map(({ name }) => name);

/** A server of the current protocol. Set `gate.status` to have it turn requests away. */
async function current({ onHang, port, factory = () => sdk2.createServer(onHang) } = {}) {
  const handler = createMcpHandler(factory, { legacy: 'reject', responseMode: 'sse' });
  onTestFinished(() => handler.close());
  const gate = { status: undefined, requests: [] };
  const fetch = (request) => {
    gate.requests.push(request);
    return gate.status ? new Response('internal-detail', { status: gate.status }) : handler.fetch(request);
  };
  return { ...(await listen(bridge(fetch), port)), gate, handler };
}

/** A server of SDK 1.x, with sessions. */
async function older({ onHang, probeStatus } = {}) {
  const sessions = new Map();
  const gate = { status: undefined, streams: 0 };
  const server = await listen(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (gate.status || (id && !sessions.has(id))) return response.writeHead(gate.status ?? 404).end();
    if (probeStatus && request.headers['mcp-method']) return response.writeHead(probeStatus).end();
    if (request.method === 'GET') gate.streams++;
    if (id) return sessions.get(id).handleRequest(request, response);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => sessions.delete(id),
    });
    await sdk1.createServer(onHang).connect(transport);
    await transport.handleRequest(request, response);
  });
  return { ...server, sessions, gate };
}

describe('Streamable HTTP on the current protocol', () => {
  it('sends its headers with every request', async () => {
    const { url, gate } = await current();
    expect(await callTool(await connect({ url, headers: { Authorization: 'Bearer t' } }), 'primes')).toEqual([2, 3]);
    expect(new Set(gate.requests.map(({ headers }) => headers.get('authorization')))).toEqual(new Set(['Bearer t']));
  });

  it('makes no request for a saved list that is not used', async () => {
    const { url, gate } = await current();
    const tools = JSON.parse(JSON.stringify((await connect({ url })).tools));
    gate.requests.length = 0;
    const module = await connect({ url, tools });
    await run(module, 'return 1');
    await module.close();
    expect(gate.requests).toEqual([]);
  });

  it('gives UNAUTHORIZED for a 401 when connecting, at once or at the first call', async () => {
    const { url, gate } = await current();
    gate.status = 401;
    await expect(connectMcp('s', { url })).rejects.toMatchObject({ code: ErrorCode.UNAUTHORIZED });
    const lazy = await connect({ url, tools: [{ name: 'primes' }] });
    await expect(callTool(lazy, 'primes')).rejects.toMatchObject({ code: ErrorCode.UNAUTHORIZED, effect: 'none' });
  });

  it.each([
    [401, ErrorCode.UNAUTHORIZED, 'none'],
    [403, ErrorCode.UNAUTHORIZED, 'none'],
    [429, ErrorCode.RATE_LIMIT_EXCEEDED, 'none'],
    [404, ErrorCode.API_ERROR, 'none'],
    [502, ErrorCode.NETWORK_ERROR, 'unknown'],
  ])(
    'gives a call that meets HTTP %i the code %i and the effect %s, and sends it once',
    async (status, code, effect) => {
      const { url, gate } = await current();
      const module = await connect({ url });
      Object.assign(gate, { status, requests: [] });
      const message = expect.not.stringContaining('internal-detail');
      await expect(callTool(module, 'primes')).rejects.toMatchObject({ code, effect, message });
      expect(gate.requests).toHaveLength(1);
    },
  );

  it('fails a call whose server goes down, knows that the next was never sent, and then recovers', async () => {
    const first = await current({ onHang: () => setTimeout(first.stop, 50) });
    const module = await connect({ url: first.url });
    await expect(callTool(module, 'hang')).rejects.toMatchObject({ effect: 'unknown' });
    await eventually(() => expect(callTool(module, 'primes')).rejects.toMatchObject({ effect: 'none' }));
    await expect(connectMcp('s', { url: first.url })).rejects.toThrow('ECONNREFUSED');

    const added = [];
    const factory = () => {
      const server = sdk2.createServer();
      for (const name of added) server.registerTool(name, {}, () => ({ content: [] }));
      return server;
    };
    const second = await current({ port: first.port, factory });
    added.push('while-away');
    expect(await callTool(module, 'primes')).toEqual([2, 3]);
    // A refresh that was still failing when that call came is made again at the next one.
    await eventually(async () => {
      await callTool(module, 'primes');
      expect(namesOf(module)).toContain('while-away');
    });
    added.push('announced');
    second.handler.notify.toolsChanged();
    await eventually(() => expect(namesOf(module)).toContain('announced'));
  });

  it('forwards cancellation', async () => {
    const controller = new AbortController();
    let signal;
    const onHang = (given) => {
      signal = given;
      controller.abort();
    };
    const module = await connect({ url: (await current({ onHang })).url });
    await run(module, 'await modules.s.hang({})', { signal: controller.signal, limits: { graceMs: 0 } });
    await eventually(() => expect(signal.aborted).toBe(true));
  });
});

describe('HTTP on the older protocol', () => {
  it('calls, follows changes, and ends its session on close', async () => {
    const { url, sessions, gate } = await older();
    const module = await connect({ url });
    await eventually(() => expect(gate.streams).toBe(1));
    await callTool(module, 'grow');
    await eventually(() => expect(namesOf(module)).toContain('grown'));
    await module.close();
    expect(sessions.size).toBe(0);
  });

  it('opens one new session when the server has forgotten the old one', async () => {
    const { url, sessions } = await older();
    const module = await connect({ url });
    sessions.clear();
    const sums = await Promise.all([1, 2, 3].map((a) => callTool(module, 'add', { a })));
    expect(sums).toEqual([{ sum: 2 }, { sum: 3 }, { sum: 4 }]);
    expect(sessions.size).toBe(1);
  });

  it('does not wait for ever, or send again, when the stream of a call breaks off', async () => {
    const onHang = vi.fn(() => setTimeout(server.stop, 50));
    const server = await older({ onHang });
    await expect(callTool(await connect({ url: server.url }), 'hang')).rejects.toMatchObject({ effect: 'unknown' });
    expect(onHang).toHaveBeenCalledOnce();
  });

  it('reaches a server that answers the probe with a 500', async () => {
    const { url } = await older({ probeStatus: 500 });
    expect(await callTool(await connect({ url }), 'add', { a: 1 })).toEqual({ sum: 2 });
  });

  it('falls back to SSE', async () => {
    let transport;
    const { url } = await listen((request, response) => {
      if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response);
      if (request.method !== 'GET') return response.writeHead(405).end();
      transport = new SSEServerTransport('/messages', response);
      sdk1.createServer().connect(transport);
    });
    expect(await callTool(await connect({ url }), 'add', { a: 1 })).toEqual({ sum: 2 });
  });
});

describe('a client that the host supplies', () => {
  it.each(ERAS)('keeps its own handlers and stays open (%s)', async (era) => {
    const heard = vi.fn();
    const prepare = (client) => client.setNotificationHandler('notifications/tools/list_changed', heard);
    const client = await clientOf(() => sdk2.createServer(), era, { prepare });
    const module = await connect({ client });
    await callTool(module, 'grow');
    await eventually(() => expect(namesOf(module)).toContain('grown'));
    expect(heard).toHaveBeenCalled();
    await module.close();
    expect((await client.listTools()).tools).toHaveLength(4);
  });

  it('is made on demand by a function, again after it has closed, and is closed with the module', async () => {
    const { url, gate } = await older();
    const made = [];
    async function client() {
      made.push(new Client({ name: 'host', version: '1' }));
      const authProvider = { token: async () => 'token' };
      await made.at(-1).connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
      return made.at(-1);
    }
    const module = await connect({ client, tools: [{ name: 'add' }] });
    expect(made).toEqual([]);
    await callTool(module, 'add', { a: 1 });
    await made[0].close();
    await callTool(module, 'add', { a: 1 });
    gate.status = 401;
    await expect(callTool(module, 'add', { a: 1 })).rejects.toMatchObject({ code: ErrorCode.UNAUTHORIZED });
    await module.close();
    expect(made.map(({ transport }) => transport)).toEqual([undefined, undefined]);
  });

  it('may be of SDK 1.x', async () => {
    const { url, gate } = await older();
    const client = new OlderClient({ name: 'host', version: '1' });
    await expect(connectMcp('s', { client })).rejects.toThrow('not connected');
    await client.connect(new OlderTransport(new URL(url)));
    const module = await connect({ client });
    expect(await callTool(module, 'add', { a: 1 })).toEqual({ sum: 2 });
    gate.status = 401;
    const unauthorized = { code: ErrorCode.UNAUTHORIZED, effect: 'none' };
    await expect(callTool(module, 'add', { a: 1 })).rejects.toMatchObject(unauthorized);
    await client.close();
    await expect(callTool(module, 'add', { a: 1 })).rejects.toMatchObject({ effect: 'none' });
  });
});
