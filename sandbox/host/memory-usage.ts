// Trusted (host). Asks the operating system how much memory a child process uses.
// The host does not ask the child, because a blocked child could not answer and a compromised one could lie.
import { readFileSync } from './fs.js';
import { listProcessTree, unlessGone } from './process-tree.js';

/** On Linux a reading from /proc takes microseconds. Elsewhere each reading starts `ps`, so it is taken less often. */
export const MEMORY_POLL_MS = process.platform === 'linux' ? 25 : 250;

/**
 * Returns the resident memory of a child and its descendants, and rejects if it cannot be measured. On Linux all the
 * reading is done before this returns. Windows has no way to measure it, so there the answer is always 0.
 */
export async function readResidentMb(pid: number): Promise<number> {
  if (process.platform === 'win32') return 0;
  return (process.platform === 'linux' ? readProcessTreeKb(pid) : await readProcessGroupKb(pid)) / 1024;
}

function readProcessTreeKb(pid: number): number {
  // A descendant may exit at any moment, but the child itself stays in /proc until the host has seen it exit.
  const [, ...descendants] = listProcessTree(pid);
  return descendants.reduce((sum, each) => sum + (unlessGone(() => readProcessKb(each)) ?? 0), readProcessKb(pid));
}

function readProcessKb(pid: number): number {
  return Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1] ?? 0);
}

async function readProcessGroupKb(pid: number): Promise<number> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  const stdout = await new Promise<string>((resolve, reject) => {
    // `ps` exits with 1 if the group has gone.
    execFile('ps', ['-o', 'rss=', '-g', String(pid)], (error, output) =>
      error && error.code !== 1 ? reject(error) : resolve(output),
    );
  });
  return (stdout.match(/\d+/g) ?? []).reduce((sum: number, kb) => sum + Number(kb), 0);
}
