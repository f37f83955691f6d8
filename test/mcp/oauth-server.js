// A real authorisation server (oidc-provider) and an MCP server that needs its tokens, both on loopback.
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import Provider, { errors } from 'oidc-provider';
import { onTestFinished } from 'vitest';
import { sendJson } from './scripted-server.js';
import { listen, toNodeHandler } from './support.js';

const DAY_SECONDS = 86_400;

/**
 * Starts both servers. Each refresh token works once, and using it again revokes its grant. `settings` are added to
 * oidc-provider's. Change `control` to change how the servers behave.
 */
export async function startOAuthServers(settings = {}) {
  const control = { user: 'ann', tokenSeconds: 3600, intercept: undefined, resourceMetadata: {} };
  const seen = { refreshes: 0, tokens: [], mcpHeaders: [], authHeaders: [] };
  const authServer = await listen(async (request, response) => {
    seen.authHeaders.push(request.headers);
    if (await control.intercept?.(request, response)) return;
    if (request.url.startsWith('/interaction/')) return interact(provider, request, response, control.user, url);
    handleOAuth(request, response);
  });
  const issuer = new URL(authServer.url).origin;
  const { url } = await listen((request, response) => handleMcp(request, response));

  const provider = new Provider(issuer, {
    scopes: ['openid', 'offline_access', 'read', 'write'],
    cookies: { keys: ['test'] },
    rotateRefreshToken: true,
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: {
      AccessToken: () => control.tokenSeconds,
      ...Object.fromEntries(['Grant', 'Interaction', 'RefreshToken', 'Session'].map((name) => [name, DAY_SECONDS])),
    },
    ...settings,
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo(_, resource) {
          if (resource !== url) throw new errors.InvalidTarget();
          return { scope: 'read write', audience: url };
        },
      },
      ...settings.features,
    },
  });
  provider.use(async (context, next) => {
    await next();
    if (context.oidc?.params?.grant_type === 'refresh_token') seen.refreshes++;
    seen.tokens.push(...[context.body?.access_token ?? [], context.body?.refresh_token ?? []].flat());
  });
  const handleOAuth = provider.callback();
  const handleMcp = createProtectedHandler({ provider, issuer, url, control, seen });

  const destroyAll = (model) => Promise.all(seen.tokens.map(async (token) => (await model.find(token))?.destroy()));
  const revokeAccessTokens = () => destroyAll(provider.AccessToken);
  const revokeGrants = () => Promise.all([revokeAccessTokens(), destroyAll(provider.RefreshToken)]);
  return { url, issuer, control, seen, revokeAccessTokens, revokeGrants };
}

/** Logs in as `user` and consents to all that is asked. With no user, it declines. */
async function interact(provider, request, response, user, resource) {
  const { params } = await provider.interactionDetails(request, response);
  if (!user)
    return provider.interactionFinished(request, response, { error: 'access_denied', error_description: 'No.' });
  const grant = new provider.Grant({ accountId: user, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, params.scope);
  const result = { login: { accountId: user }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** The tool `whoami` names the token's user, `save` needs the scope `write`, and `echo` and `fail` repeat the token. */
function createProtectedHandler({ provider, issuer, url, control, seen }) {
  const handler = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: 'crm', version: '1' });
    const reply = (text, isError) => () => ({ content: [{ type: 'text', text }], isError });
    server.registerTool('whoami', {}, reply(authInfo.extra.user));
    server.registerTool('save', {}, reply('saved'));
    server.registerTool('echo', {}, reply(`Got ${authInfo.token}`));
    server.registerTool('fail', {}, reply(`Bad ${authInfo.token}`, true));
    return server;
  });
  onTestFinished(() => handler.close());

  return async (request, response) => {
    seen.mcpHeaders.push(request.headers);
    // Only the challenge leads here, because this is not the well-known path.
    if (request.url === '/metadata') {
      return sendJson(response, 200, { resource: url, authorization_servers: [issuer], ...control.resourceMetadata });
    }
    const refuse = (status, params) => {
      const challenge = `Bearer ${params}, resource_metadata="${new URL('/metadata', url)}"`;
      response.writeHead(status, { 'www-authenticate': challenge }).end(`Refused ${request.headers.authorization}`);
    };
    const token = request.headers.authorization?.replace('Bearer ', '');
    const found = token && (await provider.AccessToken.find(token));
    if (found?.aud !== url || !(await provider.Grant.find(found.grantId))) return refuse(401, 'scope="read"');
    if (request.headers['mcp-name'] === 'save' && !found.scopes.has('write')) {
      return refuse(403, 'error="insufficient_scope", scope="write"');
    }
    const authInfo = { token, clientId: found.clientId, scopes: [...found.scopes], extra: { user: found.accountId } };
    return toNodeHandler((request) => handler.fetch(request, { authInfo }))(request, response);
  };
}

/** Follows a login's link as a browser does, and returns the address at which it leaves the authorisation server. */
export async function followLoginLink(link) {
  const cookies = new Map();
  let address = new URL(link);
  const { origin } = address;
  while (address.origin === origin) {
    const response = await fetch(address, {
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
    });
    const body = await response.text();
    if (!response.headers.has('location')) throw new Error(`The login ended at a page: ${body}`);
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    address = new URL(response.headers.get('location'), address);
  }
  return address;
}
