// `npx` and `uvx` start the real server as a grandchild, which a signal to the child does not reach.
import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

type Parentage = [pid: number, parent: number];

/** Empty where the system will not say. */
export async function descendantsOf(root: number): Promise<number[]> {
  const table = await (process.platform === 'linux' ? fromProc() : fromCommand()).catch(() => []);
  const family = new Set([root]);
  for (const member of family) {
    for (const [pid, parent] of table) if (parent === member) family.add(pid);
  }
  return [...family].slice(1);
}

async function fromProc(): Promise<Parentage[]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    pids.map(async (pid): Promise<Parentage> => {
      const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
      return [Number(pid), Number(/^PPid:\s*(\d+)/m.exec(status)?.[1])];
    }),
  );
}

async function fromCommand(): Promise<Parentage[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']);
  return [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => [Number(pid), Number(parent)]);
}

/** Tells which of the processes were still there. */
export function signalAll(pids: readonly number[], signal: NodeJS.Signals): number[] {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  });
}
