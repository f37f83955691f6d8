import { createExecutor } from 'glovebox';
import { createHttpGateway, createJwtAuthenticator, createTokenAuthenticator } from 'glovebox/gateway';
import { generateKeyPair, UnsecuredJWT } from 'jose';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openStore } from '../support/stores.js';
import { startIssuer } from './issuer.js';
import { createOffice, createOfficeGateway, createRequest, PING, TOKENS } from './support.js';

const openGateway = (options) => createOfficeGateway(createOffice(), options);
const getStatus = async (gateway, request) => (await gateway.fetch(createRequest(request))).status;

function captureWarnings() {
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.map(([message, { detail }]) => detail ?? message).join('\n');
}

describe('who may send a request', () => {
  it.each([
    [200, {}],
    [200, { headers: { authorization: `bearer ${TOKENS.bob}` } }],
    [401, { token: null }],
    [401, { token: `${TOKENS.ann}x` }],
    [401, { token: null, url: `http://localhost/mcp?access_token=${TOKENS.ann}` }],
    [401, { headers: { authorization: `Basic ${TOKENS.ann}` } }],
    [403, { headers: { host: 'other.example' } }],
    [403, { url: 'http://other.example/mcp' }],
    [403, { headers: { origin: 'https://other.example' } }],
    [403, { headers: { origin: 'null' } }],
    [200, { headers: { origin: 'http://localhost:3000' } }],
    [400, { body: '{' }],
    [415, { headers: { 'content-type': 'text/plain' } }],
  ])('answers %i to %j', async (status, request) => {
    expect(await getStatus(openGateway(), request)).toBe(status);
  });

  it('allows the host of its url and those that are listed, and then no loopback name', async () => {
    const url = 'https://tools.example/mcp';
    const gateway = openGateway({ url, allowedHosts: ['inner'], allowedOrigins: ['app.example'] });
    const requests = [{ url }, { url: 'http://inner:80/mcp' }, { url, headers: { origin: 'https://app.example' } }, {}];
    expect(await Promise.all(requests.map((request) => getStatus(gateway, request)))).toEqual([200, 200, 200, 403]);
  });

  it('refuses a user who has no executor', async () => {
    expect(await getStatus(openGateway({ executorFor: () => undefined }))).toBe(403);
  });

  it.each([
    ['no scope', { executorFor: () => createExecutor({ modules: [] }) }, 'whose scope is user.id'],
    ['another scope', { executorFor: () => createExecutor({ modules: [], scope: 'all' }) }, 'whose scope is user.id'],
    ['no id', { authenticate: () => true }, 'whose id is a string'],
    ['an error', { authenticate: () => Promise.reject(new Error('db.internal')) }, 'db.internal'],
  ])('fails closed at %s, and tells only the host why', async (_, options, cause) => {
    const readWarnings = captureWarnings();
    const response = await openGateway(options).fetch(createRequest());
    expect(response.status).toBe(500);
    expect(await response.text()).not.toContain(cause);
    expect(readWarnings()).toContain(cause);
  });

  it('refuses mistakes in its options, without quoting a token', () => {
    expect(() => openGateway({ selfAprove: true })).toThrow("Did you mean 'selfApprove'");
    expect(() => openGateway({ allowedHosts: ['https://a.example'] })).toThrow('no scheme, port or *');
    expect(() => openGateway({ oauth: { issuer: 'https://id.example' } })).toThrow('oauth needs url');
    expect(() => createHttpGateway({ authenticate() {}, executorFor() {} })).toThrow('store must');
    expect(() => createTokenAuthenticator({ ann: 'short' })).toThrow(/^The token of 'ann' must have(?!.*short)/);
    expect(() => createTokenAuthenticator({ [TOKENS.ann]: 'ann' })).toThrow("The token of '…' must");
    for (const mistake of [
      '$GATEWAY_TOKEN_OF_ANN',
      '<put-your-token-here>',
      'ann@mail.acme.example',
      `"${TOKENS.ann}"`,
    ]) {
      expect(() => createTokenAuthenticator({ ann: mistake }), mistake).toThrow('letters, digits');
    }
    expect(() => createTokenAuthenticator({ ann: 'q+/Zl0_.~-9aaaaaaaaaa==' })).not.toThrow();
    expect(() => createTokenAuthenticator({ ann: undefined })).toThrow("The token of 'ann'");
    expect(() => createTokenAuthenticator({ a: TOKENS.ann, b: TOKENS.ann })).toThrow('have the same token');
    expect(() => createJwtAuthenticator({ issuer: 'http://id.example', audience: 'a' })).toThrow('HTTPS');
    expect(() => createJwtAuthenticator({ issuer: 'https://id.example' })).toThrow('audience must');
  });
});

describe('limits', () => {
  it('caps the body', async () => {
    const gateway = openGateway({ maxBodyBytes: 100 });
    const body = JSON.stringify(PING);
    expect(await getStatus(gateway, { body: body.padEnd(100) })).toBe(200);
    expect(await getStatus(gateway, { body: body.padEnd(101) })).toBe(413);
  });

  it('does not take a cancellation with a deeply nested id for a failure of the store', async () => {
    const requestId = '['.repeat(100_000) + ']'.repeat(100_000);
    const body = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":${requestId}}}`;
    expect(await getStatus(openGateway(), { body, headers: { 'mcp-session-id': 'one' } })).toBe(202);
  });

  it('counts a request that is too large, and does not read the body of one that is over the rate', async () => {
    const gateway = openGateway({ maxBodyBytes: 10, maxRequestsPerMinute: 1 });
    expect(await getStatus(gateway)).toBe(413);
    const request = createRequest({ body: '{}' });
    expect([(await gateway.fetch(request)).status, request.bodyUsed]).toEqual([429, false]);
  });

  it("caps each user's rate over all replicas, counts each message of a batch, and starts again after a minute", async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const office = createOffice();
    const gateways = [1, 2].map(() => createOfficeGateway(office, { maxRequestsPerMinute: 40 }));
    const statuses = await Promise.all(Array.from({ length: 60 }, (_, index) => getStatus(gateways[index % 2])));
    expect(statuses.filter((status) => status === 200)).toHaveLength(40);
    const refusal = await gateways[0].fetch(createRequest());
    expect([refusal.status, refusal.headers.get('retry-after')]).toEqual([429, '60']);

    const body = Array.from({ length: 30 }, (_, id) => ({ ...PING, id }));
    expect(await getStatus(gateways[0], { token: TOKENS.bob, body })).toBe(200);
    expect(await getStatus(gateways[0], { token: TOKENS.bob, body })).toBe(429);
    vi.setSystemTime(Date.now() + 60_000);
    expect(await getStatus(gateways[1])).toBe(200);
  });

  it('keeps to the rate while the store is down, and reports that it is not ready', async () => {
    captureWarnings();
    const store = Object.assign(openStore(), { fails: () => true });
    const gateway = openGateway({ store, maxRequestsPerMinute: 2 });
    expect([await getStatus(gateway), await getStatus(gateway), await getStatus(gateway)]).toEqual([200, 200, 429]);
    const health = await gateway.fetch(new Request('http://replica-1/healthz'));
    expect([health.status, await health.json()]).toEqual([503, { status: 'store_unavailable' }]);
  });
});

describe('JWTs', () => {
  const url = 'https://tools.example/mcp';

  async function openJwtGateway(jwtOptions) {
    const { issuer, ...rest } = await startIssuer();
    const authenticate = createJwtAuthenticator({ issuer, audience: url, ...jwtOptions });
    const gateway = openGateway({ url, authenticate, oauth: { issuer, scopes: jwtOptions?.scopes } });
    return { ...rest, issuer, gateway, check: async (token) => getStatus(gateway, { url, token: await token }) };
  }

  it('accepts only a current token that the issuer signed for this audience', async () => {
    const readWarnings = captureWarnings();
    const { issuer, sign, check } = await openJwtGateway({ excludedAudience: 'console' });
    expect(await check(sign({ aud: url }))).toBe(200);
    expect(await check(sign({ aud: [url, 'account'] }))).toBe(200);
    const refused = {
      'no audience': sign({}),
      'another audience': sign({ aud: 'console' }),
      'both audiences': sign({ aud: [url, 'console'] }),
      'another issuer': sign({ aud: url, iss: `${issuer}/` }),
      expired: sign({ aud: url, exp: 1 }),
      'no expiry': sign({ aud: url, exp: undefined }),
      'no subject': sign({ aud: url, sub: undefined }),
      'another key': sign({ aud: url }, (await generateKeyPair('ES256')).privateKey),
      'a shared secret': sign({ aud: url }, new Uint8Array(32), 'HS256'),
      'no signature': new UnsecuredJWT({ iss: issuer, aud: url, sub: 'ann' }).setExpirationTime('1h').encode(),
      'not a JWT': 'a.b.c',
    };
    for (const [name, token] of Object.entries(refused)) expect(await check(token), name).toBe(401);
    expect(readWarnings().match(/its claim .*/g)).toEqual([
      `its claim 'aud' must include ${url}, and not console.`,
      `its claim 'iss' must be exactly ${issuer}.`,
      "its claim 'exp' is missing or not valid.",
      "its claim 'sub' is missing or not valid.",
    ]);
  });

  it('checks scopes, and refuses an address that is not verified', async () => {
    captureWarnings();
    const { sign, check } = await openJwtGateway({ scopes: ['mcp'], userClaim: 'email' });
    const claims = { aud: url, email: 'ann@acme.example' };
    expect(await check(sign({ ...claims, scope: 'openid mcp' }))).toBe(200);
    expect(await check(sign({ ...claims, scp: ['mcp'] }))).toBe(200);
    expect(await check(sign({ ...claims, scope: 'mcp:read' }))).toBe(403);
    expect(await check(sign({ ...claims, scope: 'mcp', email_verified: false }))).toBe(401);
  });

  it('points a client with no token to its metadata', async () => {
    const { issuer, gateway } = await openJwtGateway({ scopes: ['mcp'] });
    const challenge = (await gateway.fetch(createRequest({ url, token: null }))).headers.get('www-authenticate');
    const metadataUrl = 'https://tools.example/.well-known/oauth-protected-resource/mcp';
    expect(challenge).toContain(`scope="mcp", resource_metadata="${metadataUrl}"`);
    expect(await (await gateway.fetch(new Request(metadataUrl))).json()).toMatchObject({
      resource: url,
      authorization_servers: [issuer],
      scopes_supported: ['mcp'],
    });
  });

  it('does not call a token invalid when the issuer is down', async () => {
    const readWarnings = captureWarnings();
    const { sign, check, stop } = await openJwtGateway();
    await stop();
    expect(await check(sign({ aud: url }))).toBe(500);
    expect(readWarnings()).toContain('The keys of the issuer');
  });
});
