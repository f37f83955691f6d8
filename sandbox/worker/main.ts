// Untrusted (worker). This is the entry point of a worker process, and the only file that loads isolated-vm.
// It routes each message from the host to its run. Its arguments are isolated-vm's folder and the default memory limit.
import { setFlagsFromString } from 'node:v8';
import type ivm from 'isolated-vm';
import { connectToHost } from '../ipc/connect-to-host.js';
import type { FromWorker, ToWorker } from '../protocol.js';
import { IsolatePool } from './isolate-pool.js';
import { ScriptRunner } from './script-runner.js';

const LIMIT_CHECK_INTERVAL_MS = 20;

// Scripts must see the same time zone and locale on every host. The empty environment already fixes the locale.
process.env.TZ = 'UTC';

const runners = new Map<number, ScriptRunner>();
const send = connectToHost<ToWorker, FromWorker>(onMessage);
let isolates: IsolatePool;
let limitCheckTimer: NodeJS.Timeout | undefined;

function onMessage(message: ToWorker): void {
  const { run } = message;
  if (message.type === 'launch') {
    const sendReport = (report: object, canWait?: boolean) =>
      send(Object.assign(report, { run }) as FromWorker, canWait);
    runners.set(run, new ScriptRunner(message, isolates, sendReport, () => release(run)));
    limitCheckTimer ??= setInterval(checkLimits, LIMIT_CHECK_INTERVAL_MS);
  } else if (message.type === 'stop') {
    runners.get(run)?.stop();
  } else {
    runners.get(run)?.deliver(message);
  }
}

function release(run: number): void {
  runners.delete(run);
  send({ type: 'released', run });
  isolates.refill();
}

function checkLimits(): void {
  for (const runner of runners.values()) runner.checkLimits();
  if (runners.size > 0) return;
  clearInterval(limitCheckTimer);
  limitCheckTimer = undefined;
}

function start([isolatedVmFolder = '', defaultMemoryMb]: string[]): void {
  const isolatedVm = require(isolatedVmFolder) as typeof ivm;
  // With lazy compilation, the code cache would lack the guest runtime's functions, and every run would compile them.
  setFlagsFromString('--no-lazy');
  // An isolate is too short-lived to gain from compiling on a background thread.
  setFlagsFromString('--no-concurrent-sparkplug');
  // With isolated-vm's own size of 1 MB, collecting garbage takes a quarter of the time of parsing a large result.
  setFlagsFromString('--min-semi-space-size=2 --max-semi-space-size=2');
  isolates = new IsolatePool(isolatedVm, Number(defaultMemoryMb));
}

try {
  start(process.argv.slice(2));
  send({ type: 'ready' });
} catch (error) {
  send({ type: 'load_failed', text: String(error) });
}
