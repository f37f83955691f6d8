import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startOAuthServers } from '../../mcp/oauth-server.js';
import { eventually } from '../../mcp/support.js';
import { connectToServe, runCli, startCli } from '../support.js';
import { logIn, setUp } from './support.js';

const RACE = 'return new Set((await Promise.all([...Array(12)].map(() => modules.crm.whoami()))).map((r) => r.result))';

async function setUpLoggedIn(options) {
  const project = await setUp(options);
  expect((await logIn(project.cli)).code).toBe(0);
  return project;
}

/** Starts `glovebox serve`, and returns a function that runs a script there and returns what the model reads. */
async function serve(cli) {
  const client = new Client({ name: 'test', version: '1' });
  await connectToServe(client, ['--no-type-check'], cli);
  return async (code) => (await client.callTool({ name: 'run_typescript', arguments: { code } })).content[0].text;
}

/** Makes each token request take long enough for others to overlap with it. */
const delayTokenRequests = (request) => request.url === '/token' && sleep(500);

describe('a stored login', () => {
  it('is refreshed once when the calls of several processes race', async () => {
    const { cli, seen, control, changeGrant, revokeAccessTokens } = await setUpLoggedIn();
    const gateways = await Promise.all([serve(cli), serve(cli), serve(cli)]);
    control.intercept = delayTokenRequests;
    const endToken = [revokeAccessTokens, () => changeGrant({ expiresAt: 1 }), revokeAccessTokens];
    for (const [index, end] of endToken.entries()) {
      await end();
      for (const text of await Promise.all(gateways.map((run) => run(RACE)))) expect(text).toContain('["ann"]');
      expect(seen.refreshes).toBe(index + 1);
    }
  });

  it('says which command to run once it has expired, and a running gateway takes up the new login', async () => {
    const { cli, seen, control, revokeGrants } = await setUp();
    const command = `glovebox login crm --config ${join(cli.cwd, 'mcp.json')}`;
    expect((await runCli(['types'], cli)).stderr).toContain(`If it uses OAuth, run: ${command}\n`);
    const run = await serve(cli);
    await logIn(cli);
    await eventually(async () => expect(await run(RACE)).toContain('["ann"]'));

    await revokeGrants();
    for (const _ of [1, 2])
      expect(await run(RACE)).toMatch(/The login has expired\..*invalid_grant.* run: glovebox login crm/);
    expect(seen.refreshes).toBe(1);
    control.user = 'bob';
    await logIn(cli);
    expect(await run(RACE)).toContain('["bob"]');
  });

  it('tells the model of a login that had expired before the gateway started', async () => {
    const { cli, revokeGrants } = await setUpLoggedIn();
    await revokeGrants();
    const client = new Client({ name: 'test', version: '1' });
    await connectToServe(client, [], cli);
    expect((await client.listTools()).tools[0].description).toMatch(/The login has expired.* run: glovebox login crm/);
  });

  it('says how to add a scope that a tool needs', async () => {
    const { cli, readGrant } = await setUpLoggedIn();
    const run = await serve(cli);
    expect(await run('return modules.crm.save()')).toMatch(/run: glovebox login crm --config \S+ --scope write$/m);
    await logIn(cli, ['crm', '--no-browser', '--scope', 'write']);
    expect(readGrant().scope).toBe('read write');
    expect(await run('return modules.crm.save()')).toContain('saved');
  });

  it('outlasts an authorisation server that is down', async () => {
    const { cli, control, seen, changeGrant } = await setUpLoggedIn();
    control.intercept = async (request, response) => response.writeHead(503).end(`Down: ${await request.toArray()}`);
    changeGrant({ issuedAt: 0, expiresAt: Date.now() + 50_000 });
    expect((await runCli(['types'], cli)).stdout).toContain('whoami');

    changeGrant({ expiresAt: 1 });
    const { stderr } = await runCli(['types', '--verbose'], cli);
    expect(stderr).toMatch(/could not be refreshed.*HTTP 503.*Try again later/);
    for (const token of seen.tokens) expect(stderr).not.toContain(token);

    control.intercept = undefined;
    expect((await runCli(['types'], cli)).stdout).toContain('whoami');
  });

  it('is saved if the command is stopped in the middle of a refresh', async () => {
    const { cli, control, seen, changeGrant, readGrant } = await setUpLoggedIn();
    changeGrant({ expiresAt: 1 });
    const { child, done } = startCli(['types'], cli);
    control.intercept = (request) => child.kill('SIGTERM') && delayTokenRequests(request);
    expect((await done).code).toBe(143);
    expect(seen.refreshes).toBe(1);
    expect(readGrant().refreshToken).toBe(seen.tokens.at(-1));
  });

  it('is not sent to the new URL of its entry', async () => {
    const { cli, writeConfig } = await setUpLoggedIn();
    const other = await startOAuthServers();
    writeConfig({ crm: { url: other.url } });
    expect((await runCli(['types'], cli)).code).toBe(3);
    expect(new Set(other.seen.mcpHeaders.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
  });

  it('serves the users of --http only if its entry is shared', async () => {
    const { cli, url, seen, writeConfig } = await setUpLoggedIn();
    writeConfig({ crm: { url }, team: { url, shared: true } });
    await logIn(cli, ['team', '--no-browser']);
    const [ownToken] = seen.tokens;
    const userToken = 'the-token-of-a-user-of-the-gateway';
    seen.mcpHeaders.length = 0;

    const { output } = startCli(['serve', '--http', '0'], { ...cli, env: { ...cli.env, GLOVEBOX_TOKEN: userToken } });
    const gatewayUrl = await eventually(() => new URL(/MCP: (\S+)\n/.exec(output.stderr)[1]));
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StreamableHTTPClientTransport(gatewayUrl, { authProvider: { token: () => userToken } }));
    onTestFinished(() => client.close());
    const run = (code) => client.callTool({ name: 'run_typescript', arguments: { code } });
    expect((await run('return modules.team.whoami()')).content[0].text).toContain('ann');
    expect((await run('return modules.crm.whoami()')).isError).toBe(true);
    expect(output.stderr).toContain("The login to 'crm' is not used.");
    for (const token of [ownToken, userToken]) expect(JSON.stringify(seen.mcpHeaders)).not.toContain(token);
  });

  it('appears in no output', async () => {
    const { cli, seen } = await setUpLoggedIn();
    const input = 'console.log(await modules.crm.echo()); await modules.crm.fail()';
    const { stdout, stderr } = await runCli(['run', '-', '--json', '--verbose'], { ...cli, input });
    expect(stdout).toContain('Got [secret]');
    for (const token of seen.tokens) expect(stdout + stderr).not.toContain(token);
  });
});
