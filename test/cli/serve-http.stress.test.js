import { readdirSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { defineModule } from 'glovebox';
import { createModuleServer } from 'glovebox/mcp';
import { describe, expect, it } from 'vitest';
import { startIssuer } from '../gateway/issuer.js';
import { connect, createRequest, TOKENS } from '../gateway/support.js';
import { listen } from '../mcp/support.js';
import { findFreePort, SQLITE_DRIVERS } from '../support/stores.js';
import {
  approveInConsole,
  CONSOLE_TOKENS,
  callConsole,
  createTeamProject,
  readRun,
  startHttp,
  TEAM,
} from './http-support.js';
import { createProject, runCli } from './support.js';

const hasSqlite = SQLITE_DRIVERS.length > 0;
const getMcpStatus = async (url, token) => (await fetch(createRequest({ url, token }))).status;
const readDescription = async (url, token) =>
  (await (await connect(url, { token })).client.listTools()).tools[0].description;
const getConsoleStatus = async (origin, token) => (await callConsole(origin, token, { api: 'session' })).status;

describe('glovebox serve --http', () => {
  it('with no set-up, listens on loopback, makes two tokens, and never sends one upstream', async () => {
    const headers = [];
    const clock = defineModule('clock').registerFunction('now', {}, () => 12);
    const handle = toNodeHandler(createMcpHandler(() => createModuleServer(clock)));
    const upstream = await listen((request, response) => handle(request, response, void headers.push(request.headers)));
    const cwd = createProject({ 'mcp.json': { mcpServers: { clock: { url: upstream.url } } } });
    const { output, origin, url } = await startHttp(['serve', '-c', 'mcp.json'], { cwd, env: { HOME: cwd } });
    expect(output.stderr).toContain('Listening on 127.0.0.1:');
    expect(output.stderr).toContain('Every call runs without approval');
    const [[, token], [, consoleToken]] = [/Token: (\S+)/.exec(output.stderr), /#token=(\S+)/.exec(output.stderr)];

    expect((await (await connect(url, { token })).run('return modules.clock.now()')).text).toContain('"result":12');
    expect(headers.length).toBeGreaterThan(1);
    expect(JSON.stringify(headers)).not.toContain(token);
    expect([await getMcpStatus(url, consoleToken), await getConsoleStatus(origin, token)]).toEqual([401, 401]);
    const { runs } = await (await callConsole(origin, consoleToken, { api: 'runs' })).json();
    expect(runs).toMatchObject([{ scope: 'default', status: 'ok' }]);

    const getStatus = (path, host) =>
      new Promise((resolve) => get(origin + path, { headers: { host } }, (r) => resolve(r.resume().statusCode)));
    const paths = ['/', '/mcp', '/healthz'];
    expect(await Promise.all(paths.map((path) => getStatus(path, 'other.example')))).toEqual([403, 403, 200]);
    expect((await fetch(createRequest({ url, token, body: ' '.repeat(2 ** 21 + 1) }))).status).toBe(413);

    if (!hasSqlite) return expect(output.stderr).toContain('runs stay in memory');
    const folder = join(cwd, '.glovebox/runs');
    expect(new Set(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777))).toEqual(
      new Set([0o600]),
    );
  });

  it("selects each user's tools, and resumes a run as its owner when an approver decides", async () => {
    const tools = { 'a*': ['mail.*', '!mail.sned'], ann: ['!mail.send'], root: ['*'] };
    const project = createTeamProject({ ...TEAM, tools });
    const { origin, url, output } = await startHttp(['serve'], project);
    expect(output.stderr).toContain("the pattern '!mail.sned', which matches no tool");
    expect(output.stderr.match(/an entry for .*/g)).toEqual(["an entry for 'root', but no such user has a token."]);
    expect(output.stderr).not.toContain('without approval');
    expect(await getMcpStatus(url, TOKENS.bob)).toBe(403);
    const { client, run, call } = await connect(url);
    const [{ description }] = (await client.listTools()).tools;
    expect(description).toContain("'pay':");
    expect(description).not.toMatch(/'send'|purge/);

    const [{ runId, url: link }] = (await run('await modules.mail.pay(); await modules.mail.send()')).waiting;
    expect(link).toBe(`${origin}/#/run?id=${runId}&scope=ann`);
    expect(await approveInConsole(origin, TOKENS.ann, runId)).toBe(401);
    expect(await approveInConsole(origin, CONSOLE_TOKENS.vic, runId)).toBe(403);
    expect(await approveInConsole(origin, CONSOLE_TOKENS.kim, runId)).toBe(200);
    expect((await call('get_outcome', { runId })).text).toContain('has failed');
    expect(project.readLog()).toEqual(['pay by ann']);
    expect((await readRun(origin, CONSOLE_TOKENS.vic, runId, 'ann')).result.calls[0].decision.by).toBe('kim');
    await expect.poll(() => output.stderr).toMatch(new RegExp(`ann ${runId} paused.*\\n.* ann ${runId} error`));
  });

  it('takes a module whose name has a dot as a whole, to include it or to exclude it', async () => {
    const tools = { ann: ['*', '!mail.admin'], bob: ['mail.admin'] };
    const { url } = await startHttp(['serve'], createTeamProject({ ...TEAM, tools }));
    expect((await readDescription(url, TOKENS.ann)).match(/'(pay|purge)':/g)).toEqual(["'pay':"]);
    expect((await readDescription(url, TOKENS.bob)).match(/'(pay|purge)':/g)).toEqual(["'purge':"]);
  });

  it('names a server that lacks a login only to the users who may use it', async () => {
    const upstream = await listen((_, response) => response.writeHead(401).end());
    const gateway = { tokens: TOKENS, tools: { '*': ['*'], bob: ['!payroll'] } };
    const cwd = createProject({ 'mcp.json': { mcpServers: { payroll: { url: upstream.url } }, gateway } });
    const { url } = await startHttp(['serve', '-c', 'mcp.json'], { cwd, env: { HOME: cwd } });
    expect(await readDescription(url, TOKENS.ann)).toContain('payroll');
    expect(await readDescription(url, TOKENS.bob)).not.toContain('payroll');
  });

  it('refuses a repeated key, which would drop the restriction of the first', async () => {
    const tools = '"bob": ["!crm"],\n"*": ["*"],\n"bob": ["docs"]';
    const cwd = createProject({ 'mcp.json': `{ "mcpServers": {}, "gateway": { "tools": { ${tools} } } }` });
    const { code, stderr } = await runCli(['serve', '--http', '0', '-c', 'mcp.json'], { cwd, env: { HOME: cwd } });
    expect([code, stderr]).toEqual([2, expect.stringContaining('mcp.json:3: this repeats a key of line 1')]);
  });

  it('warns that it cannot encrypt the store of a config in code', async () => {
    const config = `import { createMemoryStore } from 'glovebox'; export default { modules: [], store: createMemoryStore() };`;
    const cwd = createProject({ 'team.ts': config });
    const env = { HOME: cwd, GLOVEBOX_ENCRYPTION_KEY: 'ab'.repeat(32) };
    const { output } = await startHttp(['serve', '-c', 'team.ts'], { cwd, env });
    expect(output.stderr).toContain('GLOVEBOX_ENCRYPTION_KEY is ignored');
  });

  it('takes JWTs, each for either the gateway or the console', async () => {
    const { issuer, sign } = await startIssuer();
    const jwt = { audience: 'console', approvers: ['kim'], viewers: ['v*'] };
    const { origin, url, output } = await startHttp(
      ['serve'],
      createTeamProject({ jwt: { issuer, audience: 'mcp' }, console: { jwt } }),
    );
    expect(output.stderr).not.toMatch(/token/i);
    for (const [claims, statuses] of [
      [{ sub: 'kim', aud: 'mcp' }, [200, 401]],
      [{ sub: 'kim', aud: 'console' }, [401, 200]],
      [{ sub: 'vic', aud: 'console' }, [401, 200]],
      [{ sub: 'ann', aud: 'console' }, [401, 401]],
      [{ sub: 'kim', aud: ['mcp', 'console'] }, [401, 401]],
    ]) {
      const token = await sign(claims);
      expect([await getMcpStatus(url, token), await getConsoleStatus(origin, token)], claims.sub).toEqual(statuses);
    }
    const metadata = await (await fetch(`${origin}/.well-known/oauth-protected-resource/mcp`)).json();
    expect(metadata).toMatchObject({ resource: url, authorization_servers: [issuer] });
  });

  const jwt = { issuer: 'https://id.example', audience: 'a' };
  it.each([
    [{ gateway: { selfAprove: true } }, {}, "Did you mean 'selfApprove'"],
    [{ gatway: {} }, {}, "Did you mean 'gateway'"],
    [{ selfApprove: true }, {}, 'belongs in the "gateway" section'],
    [{ tools: { '*': ['docs'] }, gateway: { tokens: TOKENS } }, {}, 'tools belongs in the "gateway" section'],
    [{ console: TEAM.console }, {}, 'console belongs in the "gateway" section'],
    [{ maxRequestsPerMinute: 1 }, {}, 'belongs in the "gateway" section'],
    [{ tools: { exclude: ['a'] }, gateway: { url: 'https://tools.example/mcp' } }, {}, 'must not end in /mcp'],
    [{ gateway: { tokens: { 'hunter2-0123456789': 'ann' } } }, {}, 'must have at least 16'],
    [{ gateway: { console: { tokens: { 'hunter2-0123456789': 'kim' } } } }, {}, 'must be an object'],
    [{ gateway: { tokens: { ann: '$GATEWAY_TOKEN_OF_ANN' } } }, {}, 'letters, digits'],
    [{ gateway: { tokens: { ann: 'hunter2' } } }, {}, 'gateway.tokens.ann must have at least 16'],
    [{ gateway: { tokens: { ann: `\${ANN}` } } }, {}, 'the environment variable ANN is not set'],
    [{ gateway: { jwt, console: { jwt: { audience: 'a', viewers: ['*'] } } } }, {}, 'must differ'],
    [{ gateway: { pool: { wokers: 1 } } }, {}, "Did you mean 'workers'"],
    [{ timeZone: 'Mars' }, {}, 'timeZone'],
    [{}, { GLOVEBOX_TOKEN: '' }, 'GLOVEBOX_TOKEN must have'],
    [{}, { GLOVEBOX_TOKEN: TOKENS.ann, GLOVEBOX_CONSOLE_TOKEN: TOKENS.ann }, 'needs tokens of its own'],
    [{}, { GLOVEBOX_STORE: 'mysql://me:hunter2@127.0.0.1/db' }, '--store takes'],
    [{}, { GLOVEBOX_STORE: 'postgres://me:1/hunter2@127.0.0.1/db' }, 'write / as %2F'],
  ])('refuses %j with %j', async (config, env, message) => {
    const cwd = createProject({ 'mcp.json': { mcpServers: {}, ...config } });
    const { code, stderr } = await runCli(['serve', '--http', '0', '-c', 'mcp.json'], {
      cwd,
      env: { HOME: cwd, ...env },
    });
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toContain('hunter2');
  });

  it.each(['postgres', 'redis'])('stops if its %s store is down, and keeps the password to itself', async (scheme) => {
    const store = `${scheme}://me:hunter2@127.0.0.1:${await findFreePort()}`;
    const { code, stderr } = await runCli(['serve', '--http', '0', '--store', store], createTeamProject(TEAM));
    expect([code, stderr]).toEqual([3, expect.stringMatching(/^error: The \w+ store cannot be opened.*ECONNREFUSED/)]);
    expect(stderr).not.toContain('hunter2');
  });
});

it("a JSON config's saved scripts and time zone reach a script", async () => {
  const scripts = [{ name: 'hour', code: 'return new Date(0).getHours()' }];
  const cwd = createProject({ 'mcp.json': { mcpServers: {}, timeZone: 'Asia/Tokyo', scripts } });
  const { stdout } = await runCli(['run', '-', '-c', 'mcp.json'], { cwd, input: 'return scripts.hour()' });
  expect(stdout).toBe('9\n');
});
