// A lock between processes, held by creating a file.
//
// The holder keeps touching its file, so one that is not touched was left by a crash. Such a file is passed over for
// the next number, and never deleted: two processes could both decide to delete it, and the slower would delete the
// new lock of the faster.
import { rm, stat, utimes, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const TOUCH_INTERVAL_MS = 1000;
const ABANDONED_AFTER_MS = 20_000;
const POLL_INTERVAL_MS = 25;

/** Waits until no other process holds the lock for `path`, and holds it while `work` runs. */
export async function withFileLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const lockPath = await acquire(path);
  const timer = setInterval(() => utimes(lockPath, new Date(), new Date()).catch(() => {}), TOUCH_INTERVAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await rm(lockPath, { force: true });
  }
}

async function acquire(path: string): Promise<string> {
  for (let number = 0; ; ) {
    const lockPath = `${path}.${number}.lock`;
    try {
      await writeFile(lockPath, '', { flag: 'wx', mode: 0o600 });
      return lockPath;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    // There are no stats if the holder has just released the lock.
    const stats = await stat(lockPath).catch(() => undefined);
    if (stats && Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_AFTER_MS) number++;
    else await sleep(POLL_INTERVAL_MS);
  }
}
