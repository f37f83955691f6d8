import { inspect } from 'node:util';
import { auth } from '@modelcontextprotocol/client';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { callTool, ErrorCode, ModuleError } from 'glovebox';
import { connectMcp } from 'glovebox/mcp';
import { describe, expect, it } from 'vitest';
import * as sdk1 from './fixtures/sdk1.mjs';
import { followLoginLink, startOAuthServers } from './oauth-server.js';
import { startScriptedServer } from './scripted-server.js';
import { connect, listen } from './support.js';

const TOKEN = 'a-token-of-ordinary-length';
const getError = (promise) => promise.then(expect.unreachable, (error) => error);

/** Returns an SDK `OAuthClientProvider` that keeps everything in memory, and collects its links in `links`. */
function createOAuthProvider() {
  const redirectUrl = 'http://127.0.0.1/callback';
  const provider = {
    links: [],
    redirectUrl,
    clientMetadata: { redirect_uris: [redirectUrl], grant_types: ['authorization_code', 'refresh_token'] },
    redirectToAuthorization: (link) => void provider.links.push(link),
  };
  for (const name of ['ClientInformation', 'Tokens', 'CodeVerifier', 'DiscoveryState']) {
    let saved;
    provider[name[0].toLowerCase() + name.slice(1)] = () => saved;
    provider[`save${name}`] = (value) => {
      saved = value;
    };
  }
  return provider;
}

async function finishLogin(provider, serverUrl) {
  expect(provider.links).toHaveLength(1);
  const { searchParams } = await followLoginLink(provider.links.pop());
  await auth(provider, { serverUrl, authorizationCode: searchParams.get('code'), iss: searchParams.get('iss') });
}

async function connectLoggedIn() {
  const servers = await startOAuthServers();
  const options = { url: servers.url, authProvider: createOAuthProvider(), headers: { 'X-Key': 'for-the-mcp-server' } };
  await expect(connectMcp('s', options)).rejects.toMatchObject({
    code: ErrorCode.UNAUTHORIZED,
    message: "Could not connect to the MCP server 's'. The user must log in to it first.",
  });
  await finishLogin(options.authProvider, servers.url);
  return { ...servers, options, module: await connect(options) };
}

describe("an authProvider that is the SDK's OAuthClientProvider", () => {
  it('starts one login, and refreshes once for all the calls and modules that race', async () => {
    const { module, options, seen, revokeAccessTokens } = await connectLoggedIn();
    const modules = [module, await connect(options)];
    for (const refreshes of [1, 2]) {
      await revokeAccessTokens();
      const results = await Promise.all(Array.from({ length: 12 }, (_, i) => callTool(modules[i % 2], 'whoami')));
      expect(new Set(results.map(({ result }) => result))).toEqual(new Set(['ann']));
      expect(seen.refreshes).toBe(refreshes);
    }
    expect(seen.mcpHeaders.at(-1)).toHaveProperty('x-key');
    expect(seen.authHeaders.filter((headers) => 'x-key' in headers)).toEqual([]);
  });

  it('asks for a missing scope together with those that it has', async () => {
    const { module, options } = await connectLoggedIn();
    await expect(callTool(module, 'save')).rejects.toMatchObject({ code: ErrorCode.UNAUTHORIZED, effect: 'none' });
    expect(options.authProvider.links[0].searchParams.get('scope')).toBe('read write offline_access');
  });

  it('keeps tokens out of results and errors', async () => {
    const { module, seen, revokeGrants } = await connectLoggedIn();
    expect(await callTool(module, 'echo')).toEqual({ success: true, result: 'Got [secret]' });
    await expect(callTool(module, 'fail')).rejects.toThrow('Bad [secret]');
    await revokeGrants();
    const error = await getError(callTool(module, 'whoami'));
    expect(error).toMatchObject({ code: ErrorCode.UNAUTHORIZED, effect: 'none' });
    expect(module.connectionError).toBe('Its authProvider failed. invalid_grant');
    for (const token of seen.tokens) expect(inspect(error, { depth: 10 })).not.toContain(token);
  });
});

describe('an authProvider with a token method', () => {
  it('sends a refused call again with a new token, over HTTP with SSE too', async () => {
    let accepted = 'first';
    let transport;
    const { url } = await listen(async (request, response) => {
      if (request.method === 'POST' && request.url === '/mcp') return response.writeHead(405).end();
      if (request.headers.authorization !== `Bearer ${accepted}`) return response.writeHead(401).end();
      if (request.method === 'POST') return transport.handlePostMessage(request, response);
      transport = new SSEServerTransport('/messages', response);
      await sdk1.createServer().connect(transport);
    });
    const ended = () => Promise.reject(new ModuleError(ErrorCode.UNAUTHORIZED, 'Link your account.'));
    await expect(
      connectMcp('s', { url, authProvider: { token: () => 'old', onUnauthorized: ended } }),
    ).rejects.toMatchObject({
      code: ErrorCode.UNAUTHORIZED,
      message: expect.stringContaining('Link your account.'),
    });

    let token;
    const onUnauthorized = () => {
      token = accepted;
    };
    const module = await connect({ url, authProvider: { token: () => token, onUnauthorized } });
    accepted = 'second';
    await callTool(module, 'grow');
    expect(token).toBe('second');
  });

  it('masks a token that is split between chunks, and in the cause of a failure to connect', async () => {
    const { url, handlers } = await startScriptedServer({
      'tools/list'({ response }) {
        response.writeHead(400).write(`Bad ${TOKEN.slice(0, 9)}`);
        setTimeout(() => response.end(TOKEN.slice(9)), 20);
      },
    });
    const options = { url, authProvider: { token: () => TOKEN } };
    expect(inspect((await getError(connectMcp('s', options))).cause)).toContain('Bad [secret]');
    handlers['tools/list'] = () => ({ error: { code: 1, message: `Bad ${TOKEN}` } });
    await expect(connectMcp('s', options)).rejects.toThrow('Bad [secret]');
    await expect(connectMcp('s', { url, headers: { 'X-Key': TOKEN } })).rejects.toThrow('Bad [secret]');
  });

  it('follows a redirect with the token only within the origin', async () => {
    const other = await startScriptedServer();
    const paths = [];
    const { url } = await listen(({ url: path, headers }, response) => {
      if (headers.authorization) paths.push(path);
      response.writeHead(307, { location: path === '/mcp' ? '/moved' : other.url }).end();
    });
    await expect(connectMcp('s', { url, authProvider: { token: () => TOKEN } })).rejects.toThrow('HTTP 307');
    expect(new Set(paths)).toEqual(new Set(['/mcp', '/moved']));
    expect(other.count('server/discover') + other.count('initialize')).toBe(0);
  });

  it.each([
    ['throws', () => Promise.reject(new Error('the vault is down')), 'the vault is down'],
    ['returns two lines', () => `${TOKEN}\nmore`, 'not one line'],
  ])('tells only the host why a provider that %s failed', async (_, token, reason) => {
    const { url, count } = await startScriptedServer();
    const module = await connect({ url, authProvider: { token }, tools: [{ name: 'work' }] });
    await expect(callTool(module, 'work')).rejects.toMatchObject({
      message: "The call was not made: the MCP server 's' is not available. Its authProvider failed.",
      effect: 'none',
    });
    expect(module.connectionError).toContain(reason);
    expect(module.connectionError).not.toContain(TOKEN);
    expect(count('initialize')).toBe(0);
  });

  it.each([
    [{ url: 'http://127.0.0.1', authProvider: { token: TOKEN } }, 'authProvider must be an OAuthClientProvider'],
    [{ url: 'http://127.0.0.1', authProvider: { tokens() {}, dpop() {} } }, "uses DPoP, which needs your own 'client'"],
    [{ command: 'a', authProvider: { token() {} } }, "authProvider has no use beside 'command'"],
  ])('is refused if it cannot be used (%#)', async (options, message) => {
    await expect(connectMcp('s', { ...options, tools: [] })).rejects.toThrow(message);
  });
});
