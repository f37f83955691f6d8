// Helpers for the tests of the HTTP gateway: a small office, a gateway to it, and real clients of three kinds.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { createExecutor, createMemoryStore, defineModule } from 'glovebox';
import { createHttpGateway, createTokenAuthenticator } from 'glovebox/gateway';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { listen } from '../mcp/support.js';

export const TOKENS = { ann: 'token-of-ann-0123456789', bob: 'token-of-bob-0123456789' };

/** The current SDK on the current protocol, the same SDK on the legacy protocol, and SDK 1.x. */
export const CLIENT_KINDS = ['modern', 'legacy', 'v1'];

/** `mail.send` runs unasked, `mail.pay` needs approval, and `mail.wait` ends when the test calls its entry in `waits`. */
export function createOffice(store = createMemoryStore()) {
  const sent = [];
  const waits = [];
  const toInput = { inputSchema: { to: z.string() } };
  const mail = defineModule('mail')
    .registerFunction('send', toInput, ({ to }) => sent.push(to))
    .registerFunction('pay', toInput, ({ to }) => sent.push(`paid ${to}`))
    .registerFunction('wait', { annotations: { readOnlyHint: true } }, (_, { signal }) => {
      return new Promise((resolve) => waits.push({ end: () => resolve(true), signal }));
    });
  const policy = ({ tool }) => (tool === 'pay' ? 'ask' : 'allow');
  const executorFor = ({ id }) =>
    createExecutor({ modules: [mail], policy, store, scope: id, typeCheck: false, history: { keepMs: 60_000 } });
  return { sent, waits, store, executorFor };
}

export const createOfficeGateway = ({ store, executorFor }, options) =>
  createHttpGateway({ authenticate: createTokenAuthenticator(TOKENS), executorFor, store, ...options });

/** Starts two gateways on one store, behind a server that sends requests to them in turn. */
export async function startReplicas(options, office = createOffice()) {
  const gateways = [1, 2].map(() => createOfficeGateway(office, options));
  let turn = 0;
  const { url } = await listen(toNodeHandler({ fetch: (request) => gateways[turn++ % 2].fetch(request) }));
  return { ...office, url, gateways };
}

/** Connects a client. With `onForm`, it can show forms. `run` and `call` resolve to the result, with its `text`. */
export async function connect(url, { kind = 'modern', token = TOKENS.ann, onForm, fetch, authProvider } = {}) {
  const info = { name: 'test', version: '1' };
  const capabilities = onForm ? { elicitation: { form: {} } } : {};
  const client =
    kind === 'v1'
      ? new ClientV1(info, { capabilities })
      : new Client(info, { capabilities, versionNegotiation: { mode: kind === 'modern' ? 'auto' : 'legacy' } });
  if (onForm) client.setRequestHandler(kind === 'v1' ? ElicitRequestSchema : 'elicitation/create', onForm);
  const Transport = kind === 'v1' ? TransportV1 : StreamableHTTPClientTransport;
  const credentials = authProvider
    ? { authProvider }
    : { requestInit: { headers: { authorization: `Bearer ${token}` } } };
  await client.connect(new Transport(new URL(url), { ...credentials, fetch }));
  onTestFinished(() => client.close());

  async function call(name, input, { conversation, ...options } = {}) {
    const params = { name, arguments: input, _meta: conversation && { 'glovebox/conversationId': conversation } };
    const result = await (kind === 'v1'
      ? client.callTool(params, undefined, options)
      : client.callTool(params, options));
    return { ...result, text: result.content[0].text, waiting: result._meta?.['glovebox/waiting'] };
  }
  return { client, call, run: (code, options) => call('run_typescript', { code }, options) };
}

export const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };

/** Builds a request as a legacy client would send it. */
export function createRequest({ url = 'http://localhost/mcp', token = TOKENS.ann, body = PING, headers } = {}) {
  return new Request(url, {
    method: 'POST',
    body: typeof body === 'string' ? body : JSON.stringify(body),
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
  });
}

/** Approves what a paused run waits for, as the host's own approver would. */
export async function approve(executor, runId) {
  const { approvals } = await executor.inspect(runId);
  const decisions = Object.fromEntries(approvals.map(({ id }) => [id, { approved: true, by: 'kim' }]));
  return executor.resume(runId, { decisions });
}
