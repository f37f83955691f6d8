import { getRequestListener } from '@hono/node-server';
import { ClientCredentialsProvider } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import express from 'express';
import { createJwtAuthenticator } from 'glovebox/gateway';
import { Hono } from 'hono';
import { describe, expect, it, vi } from 'vitest';
import { eventually, listen } from '../mcp/support.js';
import { startIssuer } from './issuer.js';
import { CLIENT_KINDS, connect, createOffice, createOfficeGateway, TOKENS } from './support.js';

const MOUNTS = {
  Express: (gateway) => express().use('/api/mcp', toNodeHandler(gateway)),
  'Express behind a body parser': (gateway) => {
    const handle = toNodeHandler(gateway);
    return express().use('/api/mcp', express.json(), (request, response) => handle(request, response, request.body));
  },
  Hono: (gateway) =>
    getRequestListener(new Hono().all('/api/mcp/*', (c) => gateway.fetch(c.req.raw)).fetch, {
      overrideGlobalObjects: false,
    }),
};

describe.each(Object.keys(MOUNTS))('mounted in %s', (name) => {
  it.each(CLIENT_KINDS)('serves a %s client, with progress and approvals', async (kind) => {
    const office = createOffice();
    const { port } = await listen(MOUNTS[name](createOfficeGateway(office, { selfApprove: true })));
    const url = `http://127.0.0.1:${port}/api/mcp`;
    const { run } = await connect(url, { kind, onForm: () => ({ action: 'accept', content: { approve: true } }) });
    const onprogress = vi.fn();
    await run("await modules.mail.pay({ to: 'kim' }); state.n = 1", { onprogress });
    expect((await run('return state.n')).text).toBe('Result: 1');
    expect(office.sent).toEqual(['paid kim']);
    expect(onprogress.mock.calls[0][0].message).toContain('pay');
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  });
});

it('leads a client with no token to the issuer, and serves it with the token that it gets', async () => {
  const { issuer } = await startIssuer();
  const { url } = await listen(toNodeHandler({ fetch: (request) => gateway.fetch(request) }));
  const authenticate = createJwtAuthenticator({ issuer, audience: url });
  const gateway = createOfficeGateway(createOffice(), { url, authenticate, oauth: { issuer } });
  const authProvider = new ClientCredentialsProvider({
    clientId: 'app',
    clientSecret: 'secret',
    expectedIssuer: issuer,
  });
  expect((await (await connect(url, { authProvider })).run('return 1')).text).toBe('Result: 1');
});

it('tells a modern client that listens when the tools have changed', async () => {
  const gateway = createOfficeGateway(createOffice());
  const { client } = await connect((await listen(toNodeHandler(gateway))).url);
  const onChanged = vi.fn();
  client.setNotificationHandler('notifications/tools/list_changed', onChanged);
  await client.listen({ toolsListChanged: true });
  gateway.notifyToolsChanged();
  await eventually(() => expect(onChanged).toHaveBeenCalled());
  await gateway.close();
});

it("limits one user's subscriptions, and counts each only while it is open", async () => {
  const { url } = await listen(toNodeHandler(createOfficeGateway(createOffice(), { maxRequestsPerMinute: 10_000 })));
  const [ann, bob] = [await connect(url), await connect(url, { token: TOKENS.bob })];
  const subscribe = ({ client }) => client.listen({ toolsListChanged: true });
  const [first] = await Promise.all(Array.from({ length: 100 }, () => subscribe(ann)));
  await expect(subscribe(ann)).rejects.toThrow('100 subscriptions');
  await subscribe(bob);
  await first.close();
  await eventually(() => subscribe(ann));
});
