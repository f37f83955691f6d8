// Trusted (host). Finds a child's descendants and threads in Linux's /proc. Under a wrapper such as bubblewrap, the
// process that does the work is not the child itself.
import { getPriority, setPriority } from 'node:os';
import { readdirSync, readFileSync } from './fs.js';

/** Returns `undefined` if the process that `read` looks at has exited. Any other failure throws. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ESRCH') return undefined;
    throw error;
  }
}

/** Returns `pid`, followed by the ids of its descendants. */
export function listProcessTree(pid: number): number[] {
  const children = unlessGone(() => readFileSync(`/proc/${pid}/task/${pid}/children`, 'latin1'))?.match(/\d+/g) ?? [];
  return [pid, ...children.map(Number).flatMap(listProcessTree)];
}

/**
 * Sets the nice value of every thread of a child except its main ones, which must stay quick to stop a script.
 * Only Linux gives threads priorities of their own, so elsewhere this does nothing.
 */
export function setThreadPriorities(pid: number, nice: number): void {
  if (process.platform !== 'linux') return;
  try {
    for (const each of listProcessTree(pid)) {
      const threads = readdirSync(`/proc/${each}/task`).map(Number);
      for (const thread of threads) if (thread !== each) setThreadPriority(thread, nice);
    }
  } catch {
    // A priority only helps other runs along, and the next reading tries again.
  }
}

function setThreadPriority(thread: number, nice: number): void {
  try {
    // The value is never lowered, because the host itself may have been started with a higher one.
    if (getPriority(thread) < nice) setPriority(thread, nice);
  } catch {
    // The thread has exited.
  }
}
