// `confine: 'bubblewrap'` either confines every process or runs nothing, and `doctor` says which walls are up.
import { existsSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { listProcessTree } from '../../sandbox/host/process-tree.js';
import { createProject, runCli } from '../cli/support.js';
import { canRunBubblewrap, createTempFolder } from '../sandbox/support.js';
import { ownPool, ROOT, startHost } from '../support/processes.js';
import { evaluate } from '../support/scripts.js';

const REFUSAL = 'bwrap: No permissions to create new namespace';

/** Returns an environment whose `bwrap` fails, as it does in a container without user namespaces. */
function breakBubblewrap() {
  const folder = createTempFolder();
  writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\necho '${REFUSAL}' >&2; exit 1`, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

async function runDoctor(pool, env) {
  const cwd = createProject({
    'mcp.json': JSON.stringify({ mcpServers: { off: { disabled: true } }, gateway: { pool } }),
  });
  const { code, stdout } = await runCli(['doctor', '--json', ...(pool ? ['-c', 'mcp.json'] : [])], { cwd, env });
  return { code, ...Object.fromEntries(JSON.parse(stdout).map((finding) => [finding.subject, finding])) };
}

describe.skipIf(!canRunBubblewrap())('bubblewrap', () => {
  test('confines the worker and the compiler, inside any wrapCommand', async () => {
    const wrapped = new Set();
    const wrapCommand = (command) => (wrapped.add(command.command), command);
    const pool = ownPool({ confine: 'bubblewrap', workers: 1, wrapCommand });
    expect(await evaluate('return 7 as number', { pool, typeCheck: true })).toBe(7);
    expect([...wrapped]).toEqual([expect.stringMatching(/bwrap$/)]);
    const { workers, compilers } = pool.stats();
    for (const child of [workers[0], compilers[0]]) {
      const pid = listProcessTree(child.pid).at(-1);
      expect(readlinkSync(`/proc/${pid}/ns/net`)).not.toBe(readlinkSync('/proc/self/ns/net'));
      const visible = ['/usr/lib', '/usr/src', '/etc/passwd', join(ROOT, 'LICENSE')];
      expect(visible.filter((path) => existsSync(`/proc/${pid}/root${path}`))).toEqual(['/usr/lib']);
    }
  });

  test('that cannot run lets no process start, and the error says why', async () => {
    const host = startHost(
      `import { createExecutor, createPool } from 'glovebox';
      const pool = createPool({ confine: 'bubblewrap' });
      const executor = createExecutor({ modules: [], pool });
      const attempts = await Promise.allSettled([pool.warm(), executor.run('return 1'), executor.check('1')]);
      console.log(JSON.stringify([attempts.map(({ reason }) => String(reason)), pool.stats()]));`,
      breakBubblewrap(),
    );
    const [errors, stats] = await host.line();
    expect(errors).toEqual(Array(3).fill(expect.stringMatching(`^InstallationError: .*${REFUSAL}`)));
    expect(stats).toMatchObject({ running: 0, workers: [], compilers: [] });
  });

  test('doctor says that the walls are down by default, and whether bubblewrap would work', async () => {
    const down = (text) => ({ code: 0, Confinement: { status: 'skipped', detail: expect.stringContaining(text) } });
    expect(await runDoctor()).toMatchObject({ ...down('bubblewrap works here'), Tenants: { status: 'skipped' } });
    expect(await runDoctor(undefined, breakBubblewrap())).toMatchObject(down(REFUSAL));
  });

  test("doctor tries the walls of a config's pool, and fails if one cannot go up", async () => {
    const pool = { confine: 'bubblewrap', workerPerTenant: true };
    expect(await runDoctor(pool)).toMatchObject({ code: 0, Confinement: { status: 'ok' }, Tenants: { status: 'ok' } });
    expect(await runDoctor(pool, breakBubblewrap())).toMatchObject({
      code: 1,
      Pool: { status: 'failed', detail: expect.stringContaining(REFUSAL) },
    });
  });
});
