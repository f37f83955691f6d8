// Handles signals and ends the process. However the command ends, it leaves no child process running.
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcessTree, signalAll } from '../mcp/client/process-tree.js';
import { abortable } from '../util/abort.js';
import { EXIT_CODES } from './errors.js';
import { flushOutput } from './output.js';
import { printError } from './terminal.js';

/** This is long enough for a run to stop and for its servers to shut down gracefully. */
const SHUTDOWN_TIMEOUT_MS = 6000;

const interruptController = new AbortController();
const cleanups: (() => unknown)[] = [];
let interruptExitCode: number | undefined;
let drainMs = 0;

/** Aborts on SIGINT (Ctrl-C), SIGTERM or SIGHUP. The command should then report what it has done, and return. */
export const interruptSignal: AbortSignal = interruptController.signal;

/** Registers a function for `shutDown` to call. */
export function onShutdown(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

/** Gives the command this much more time to stop after the first signal. */
export function allowDrain(ms: number): void {
  drainMs = ms;
}

/** The first signal gives the command time to stop by itself. A second signal ends the process at once. */
export function handleSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      const isRepeat = interruptExitCode !== undefined;
      interruptExitCode ??= 128 + constants.signals[signal];
      interruptController.abort();
      void sleep(isRepeat ? 0 : drainMs + SHUTDOWN_TIMEOUT_MS).then(exit);
    });
  }
}

/** Settles as `work` does, but resolves to `undefined` as soon as the command is interrupted. */
export function unlessInterrupted<T>(work: Promise<T>): Promise<T | undefined> {
  return abortable(work, interruptSignal).catch((error) => {
    if (!interruptSignal.aborted) throw error;
    return undefined;
  });
}

/** Runs the cleanup functions, flushes the output and exits. */
export async function shutDown(): Promise<never> {
  await Promise.race([Promise.allSettled(cleanups.map(async (cleanup) => cleanup())), sleep(SHUTDOWN_TIMEOUT_MS)]);
  const writeError = await flushOutput();
  if (writeError) {
    process.exitCode ||= EXIT_CODES.failed;
    printError(`The output could not be written (${writeError.message}).`);
    await flushOutput();
  }
  return exit();
}

/** Exits without waiting for the event loop to empty, because a config file may have left timers or sockets open. */
async function exit(): Promise<never> {
  if (interruptExitCode !== undefined) signalAll(await listProcessTree(process.pid), 'SIGKILL');
  process.exit(interruptExitCode ?? process.exitCode);
}
