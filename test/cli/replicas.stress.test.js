// Runs real `glovebox` processes on one database.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { connect, TOKENS } from '../gateway/support.js';
import { eventually } from '../mcp/support.js';
import { DURABLE_STORES, hasPostgres, startPostgres } from '../support/stores.js';
import {
  approveInConsole,
  CONSOLE_TOKENS,
  callConsole,
  createTeamProject,
  readRun,
  startHttp,
  TEAM,
} from './http-support.js';

const SEND = 'await modules.mail.send();';

describe.skipIf(!hasPostgres)('replicas on one Postgres', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  async function startTwo(flags = []) {
    const project = createTeamProject(TEAM);
    const start = () => startHttp(['serve', '--store', postgres.url, ...flags], project);
    return { project, replicas: await Promise.all([start(), start()]) };
  }

  it('act as one for two users and their racing conversations', async () => {
    const { project, replicas } = await startTwo();
    let turn = 0;
    const alternate = (_, init) => fetch(replicas[turn++ % 2].url, init);
    const ann = await connect(replicas[0].url, { fetch: alternate });
    const bob = await connect(replicas[0].url, { fetch: alternate, kind: 'v1', token: TOKENS.bob });
    const chats = [ann, bob].flatMap(({ run }) => ['a', 'b'].map((id) => (code) => run(code, { conversation: id })));

    await Promise.all(chats.map((run) => run(`${SEND} throw new Error('Oops')`)));
    await Promise.all(chats.map((run) => run(SEND)));
    expect(project.readLog().sort()).toEqual(['send by ann', 'send by ann', 'send by bob', 'send by bob']);
    await Promise.all(chats.flatMap((run) => [1, 2, 3, 4].map(() => run('state.n = (state.n ?? 0) + 1'))));
    for (const run of chats) expect((await run('return state.n')).text).toBe('Result: 4');

    const [{ runId }] = (await ann.run('await modules.mail.pay(); return 7')).waiting;
    expect((await bob.call('get_outcome', { runId })).text).toContain('no run with this id');
    expect(await approveInConsole(replicas[turn % 2].origin, CONSOLE_TOKENS.kim, runId)).toBe(200);
    expect((await ann.call('get_outcome', { runId })).text).toContain('Result: 7');
  });

  /** Starts a script that writes and then waits on the first replica, and sends that replica a signal. */
  async function interruptScript(signal, flags) {
    const { project, replicas } = await startTwo(flags);
    const [first, second] = await Promise.all(replicas.map(({ url }) => connect(url)));
    const options = { conversation: project.cwd };
    const reply = first.run(`${SEND} await modules.mail.wait(); state.done = true`, options).catch((error) => error);
    await eventually(() => expect(replicas[0].output.stderr).toContain('Waiting'));
    replicas[0].child.kill(signal);
    return {
      project,
      stopped: replicas[0],
      other: replicas[1],
      reply,
      runOnOther: (code) => second.run(code, options),
    };
  }

  it('SIGTERM lets a run finish, and the other replica has its state', async () => {
    const { project, stopped, reply, runOnOther } = await interruptScript('SIGTERM');
    await expect.poll(async () => (await fetch(`${stopped.origin}/healthz`)).status).toBe(503);
    writeFileSync(join(project.cwd, 'go'), '');
    expect((await reply).isError).toBe(false);
    expect((await stopped.done).code).toBe(143);
    expect((await runOnOther('return state.done')).text).toBe('Result: true');
  });

  it.each([
    ['SIGTERM', ['--drain-ms', '100']],
    ['SIGKILL', []],
  ])('after %s cuts a run short, the other replica does not repeat its write', async (signal, flags) => {
    const { project, stopped, other, reply, runOnOther } = await interruptScript(signal, flags);
    await stopped.done;
    if (signal === 'SIGTERM') expect((await reply).text).toContain('interrupted');
    expect((await runOnOther(SEND)).text).toMatch(/was interrupted.*\n.*\['send'\]/);
    expect(project.readLog()).toEqual(['send by ann']);
    const { runs } = await (await callConsole(other.origin, CONSOLE_TOKENS.vic, { api: 'runs' })).json();
    const { result } = await readRun(other.origin, CONSOLE_TOKENS.vic, runs[0].runId, 'ann');
    expect([result.error.code, result.calls[0].tool]).toEqual(['abandoned', 'send']);
  });
});

const STORES = DURABLE_STORES.filter(({ name }) => /node:sqlite|node-redis/.test(name));

for (const { name, available, start } of STORES) {
  it.skipIf(!available)(
    `glovebox console on ${name} is read-only unless it has the tools`,
    async ({ onTestFinished }) => {
      const database = await start();
      onTestFinished(database.stop);
      const project = createTeamProject(TEAM);
      const env = { GLOVEBOX_STORE: database.url, GLOVEBOX_ENCRYPTION_KEY: 'ab'.repeat(32) };
      const withConfig = { ...project, env: { ...project.env, ...env } };
      const gateway = await startHttp(['serve'], withConfig);
      const [{ runId }] = (await (await connect(gateway.url)).run('await modules.mail.pay()')).waiting;

      const [readOnly, full] = await Promise.all([startHttp(['console'], { env }), startHttp(['console'], withConfig)]);
      const [, token] = /#token=(\S+) \(read-only\)/.exec(readOnly.output.stderr);
      expect(await approveInConsole(readOnly.origin, token, runId)).toBe(403);
      expect(project.readLog()).toEqual([]);
      expect(await approveInConsole(full.origin, CONSOLE_TOKENS.kim, runId)).toBe(200);
      expect(project.readLog()).toEqual(['pay by ann']);
    },
  );
}
