import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { fixtureServer, referenceServer } from '../mcp/support.js';
import { expectApprovedWriteOnly } from './serve-support.js';
import { CLI_PATH, runCli, withPlainServer, withServers } from './support.js';

describe('the command line', () => {
  it('has a shebang, help and a version', async () => {
    expect(readFileSync(CLI_PATH, 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
    expect(await runCli(['--help'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Exit codes') });
    expect((await runCli(['run', '--help'])).stdout).toMatch(/--timeout-ms[\s\S]*--config/);
    expect((await runCli(['--version'])).stdout).toMatch(/^\d+\.\d+\.\d+/);
  });

  it.each([
    [[], 'Usage:'],
    [['rnu'], 'Did you mean run?'],
    [['types'], 'needs --config'],
    [['run', '-'], '<stdin>: the script is empty'],
    [['run', 'none.ts'], 'none.ts: no such file or directory'],
    [['run', '-', '--timeout-ms', '5s'], 'whole number'],
    [['run', '-', '--memory-mb', '1'], 'from 8 to'],
  ])('exits with 2 for %j', async (args, message) => {
    expect(await runCli(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe('types and search', () => {
  it('reports the servers that fail, and declares the others', async () => {
    const servers = {
      s: { ...fixtureServer('plain'), exlude: [] },
      down: fixtureServer('plain', 'exit-on-start'),
      odd: { args: [] },
    };
    const { code, stdout, stderr } = await runCli(['types'], withServers(servers));
    expect([code, stdout]).toEqual([0, expect.stringContaining('whoami')]);
    expect(stderr).toMatch(/'down'[\s\S]*API_KEY is not set/);
    expect(stderr).toContain('mcp.json: mcpServers.odd needs');
    expect(stderr).toContain('mcpServers.s.exlude is ignored. Did you mean "exclude"?');
  });

  it.each([
    [3, fixtureServer('plain', 'exit-on-start')],
    [2, { args: [] }],
  ])('exits with %i when no server starts', async (code, s) => {
    expect(await runCli(['types'], withServers({ s }))).toMatchObject({ code, stdout: '' });
  });

  it('finds a tool by words', async () => {
    const { stdout } = await runCli(
      ['search', 'move', 'or', 'rename'],
      withServers({ fs: referenceServer('filesystem', '.') }),
    );
    expect(stdout).toContain('interface MoveFileInput');
  });
});

describe('check', () => {
  it('points at a mistake without running anything', async () => {
    const options = withPlainServer({ 'a.ts': 'const r = await modules.s.typed({});\r\nreturn r.m;' });
    const { code, stdout } = await runCli(['check', 'a.ts'], options);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^a\.ts:2:10: error .*\n(.*\n)* {2}return r\.m;\n {11}\^/);
    expect(await runCli(['check', '-', '--json'], { input: 'return 1' })).toMatchObject({ code: 0, stdout: '[]\n' });
  });
});

describe('run', () => {
  it('prints the value on stdout, and a timeline without escape codes on stderr', async () => {
    const input = String.raw`console.log('\x1b[2Jhello');
      await modules.s.fail({ code: -32603, message: 'Broke' }).catch(() => {});
      return (await modules.s.whoami({ a: 1 })).input`;
    const { code, stdout, stderr } = await runCli(['run', '-', '-v'], { ...withPlainServer(), input });
    expect([code, JSON.parse(stdout)]).toEqual([0, { a: 1 }]);
    expect(stderr).toMatch(
      /log .*hello\n.*failed c1 s\.fail .*may have happened.*\n.*Broke\n.*ok +c2 s\.whoami \{"a":1\}/,
    );
    expect(stderr).toContain('[s] warming up');
    expect(stderr).not.toContain('\x1b');
  });

  it('takes limits as flags, and gives a failure as JSON with the exit code 1', async () => {
    const args = ['run', '-', '--json', '--quiet', '--max-calls', '0'];
    const { code, stdout } = await runCli(args, { ...withPlainServer(), input: 'await modules.s.whoami({})' });
    expect([code, JSON.parse(stdout).error.code]).toEqual([1, 'too_many_calls']);
  });

  it('asks before each write with --ask, and denies a call that gets no answer', async () => {
    const script = `await modules.s.whoami({}); const outcomes = [];
      for (const n of [1, 2, 3]) outcomes.push(await modules.s.reply({ n }).then(() => 'made', (e) => e.reason));
      return outcomes`;
    const { stdout, stderr } = await runCli(['run', 'a.ts', '--ask'], {
      ...withPlainServer({ 'a.ts': script }),
      input: 'y\nn\n',
    });
    expect(JSON.parse(stdout)).toEqual(['made', 'denied', 'denied']);
    expect(stderr.match(/Allow it\?/g)).toHaveLength(3);
  });

  it('asks about a batch once, and can approve the later calls of a loop', async () => {
    const script = `const reply = (n: number) => modules.s.reply({ n }).then(() => n, () => 0);
      const made = [...(await Promise.all([1, 2, 3].map(reply))), ...(await Promise.all([4, 5].map(reply)))];
      for (let n = 6; n <= 12; n++) made.push(await reply(n));
      return made`;
    const { stdout, stderr } = await runCli(['run', 'a.ts', '--ask'], {
      ...withPlainServer({ 'a.ts': script }),
      input: 'except 2\nexcept 7\na 2\nn\na\n',
    });
    expect(JSON.parse(stdout)).toEqual([1, 0, 3, 0, 0, 6, 7, 8, 0, 10, 11, 12]);
    expect(stderr.match(/(?<=Allow )\w+(?=\?)/g)).toEqual(['them', 'them', 'it', 'it', 'it']);
    expect(stderr).toMatch(/3 calls:\n1\. .*"n":1.*not understood/s);
  });

  it('denies a write when the script came on stdin and there is no terminal', async () => {
    const result = await runCli(['run', '-', '--ask'], { ...withPlainServer(), input: 'await modules.s.reply({})' });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('nobody at the terminal') });
  });
});

describe('serve', () => {
  it('gives a client code mode over real files, with approval (modern)', () => expectApprovedWriteOnly('modern'));

  it.each([
    ['18.20.0', /needs Node 20\.19 or later/],
    [process.versions.node.startsWith('20.') ? '24.0.0' : '20.19.0', /cannot run scripts.*Node/s],
  ])('exits with 3 at its start on Node %s, which it was not installed for', async (version, message) => {
    const preload = `Object.defineProperty(process.versions, 'node', { value: '${version}' });`;
    const { cwd, env } = withPlainServer({ 'version.cjs': preload });
    const options = { cwd, env: { ...env, NODE_OPTIONS: '--require ./version.cjs' }, input: null };
    expect(await runCli(['serve'], options)).toEqual({ code: 3, stdout: '', stderr: expect.stringMatching(message) });
  });

  it('exits when its client disconnects', async () => {
    expect(await runCli(['serve'], withPlainServer())).toMatchObject({ code: 0, stdout: '' });
  });
});

describe('doctor', () => {
  it('reports versions, hardening and each server, and fails if one does', async () => {
    const servers = {
      s: fixtureServer('plain'),
      down: fixtureServer('plain', 'exit-on-start'),
      off: { disabled: true },
    };
    const { code, stdout } = await runCli(['doctor', '--json'], withServers(servers));
    const findings = Object.fromEntries(JSON.parse(stdout).map(({ subject, ...rest }) => [subject, rest]));
    expect(code).toBe(1);
    expect(findings).toMatchObject({
      Node: { detail: expect.stringContaining(process.version) },
      Engine: { detail: expect.stringMatching(/^isolated-vm \d/) },
      Sandbox: { status: 'ok' },
      Processes: { status: 'ok' },
      Limits: { status: 'ok' },
      s: { status: 'ok', detail: expect.stringContaining('8 tools') },
      down: { status: 'failed', detail: expect.stringContaining('API_KEY') },
      off: { status: 'skipped' },
    });
  });
});
