// Tests what a script could still do if it escaped its isolate.
// A probe program plays the escaped script, and is started with the same command as a worker.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getRequiredSecret } from 'glovebox';
import { describe, expect, onTestFinished, test } from 'vitest';
import { confineWithBubblewrap } from '../../sandbox/host/bubblewrap.js';
import { isWorker, ownPool, ROOT } from '../support/processes.js';
import { evaluate, toolsOf } from '../support/scripts.js';
import { canRunBubblewrap, createTempFolder } from './support.js';

async function captureWorkerCommand() {
  let captured;
  await ownPool({ wrapCommand: (command) => (isWorker(command) ? (captured = command) : command) }).warm();
  return captured;
}

/** Returns whether the probe could read a file, write one, start a process, and connect to a local server. */
async function runProbe(wrap, keepFlags) {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const source = `
    const can = (work) => { try { work(); return true } catch { return false } };
    const found = {
      read: can(() => require('fs').readFileSync(${JSON.stringify(join(ROOT, 'LICENSE'))})),
      write: can(() => require('fs').writeFileSync(${JSON.stringify(join(createTempFolder(), 'x'))}, '')),
      spawn: can(() => require('child_process').execFileSync(process.execPath, ['-v'])),
    };
    const report = (connect) => { console.log(JSON.stringify({ ...found, connect })); process.exit() };
    require('net').connect(${server.address().port}, '127.0.0.1').on('connect', () => report(true)).on('error', () => report(false));`;
  const worker = await captureWorkerCommand();
  const flags = keepFlags ? worker.args.filter((arg) => arg.startsWith('--')) : [];
  const { command, args } = wrap({ ...worker, args: [...flags, '-e', source] });
  return JSON.parse((await promisify(execFile)(command, args, { env: {} })).stdout);
}

test('unconfined, the probe can do everything', async () => {
  expect(await runProbe((command) => command, false)).toEqual({ read: true, write: true, spawn: true, connect: true });
});

test("with a worker's flags the probe cannot read other files, write, or start a process", async () => {
  expect(await runProbe((command) => command, true)).toMatchObject({ read: false, write: false, spawn: false });
});

test.skipIf(process.platform !== 'linux')('workers and compilers have an empty environment', async () => {
  const pool = ownPool();
  await pool.warm();
  const { workers, compilers } = pool.stats();
  for (const { pid } of [workers[0], compilers[0]]) expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).toBe('');
});

test.skipIf(process.platform === 'win32')('no secret, locals or context is ever sent to a worker', async () => {
  const stdinCopy = join(createTempFolder(), 'stdinCopy');
  const copyStdin = ({ command, args }) => ({
    command: '/bin/sh',
    args: ['-c', '/usr/bin/tee -a "$0" | "$@"', stdinCopy, command, ...args],
  });
  const modules = [toolsOf({ f: (_, extra) => `length ${getRequiredSecret(extra, 'KEY').length}` })];
  const options = {
    modules,
    secrets: { t: { KEY: 'private-key' } },
    locals: 'private-locals',
    context: { userId: 'private-user' },
  };
  const pool = ownPool({ wrapCommand: copyStdin });
  await evaluate('await modules.t.f(); await modules.t.f()', { ...options, pool });
  expect(readFileSync(stdinCopy, 'utf8')).toContain('length 11');
  expect(readFileSync(stdinCopy, 'utf8')).not.toContain('private-');
});

describe.skipIf(!canRunBubblewrap())('under bubblewrap', () => {
  test('the network and the disk are gone, even without the flags', async () => {
    expect(await runProbe(confineWithBubblewrap, false)).toMatchObject({ read: false, write: false, connect: false });
  });
});
