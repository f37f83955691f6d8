// A child process's side of the line to the host.
import { writeSync } from 'node:fs';
import { frameReader, frameWriter, type Message } from './frames.js';

const STDOUT = 1;
const FULL_PIPE_WAIT_MS = 1;

/** Ends this process and whatever it started. `process.exit()` would crash on a busy isolate. */
export function die(): void {
  try {
    process.kill(-process.pid, 'SIGKILL');
  } catch {
    // Under a wrapper this process does not lead its group.
  }
  process.kill(process.pid, 'SIGKILL');
}

/** Gives the function that sends. The line closes however the host ends, and this process then ends too. */
export function connectToHost<Incoming extends Message, Outgoing extends Message>(
  onMessage: (message: Incoming) => void,
): (message: Outgoing) => void {
  const read = frameReader(
    (message) => onMessage(message as unknown as Incoming),
    () => Number.POSITIVE_INFINITY,
  );
  process.stdin.on('data', read).on('close', die).on('error', die);
  return frameWriter(writeToHost);
}

/** Waits for a host that is slow to read. A stream would pile the bytes up here, where they count against the runs. */
function writeToHost(bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(STDOUT, bytes, written);
    } catch (error) {
      // A wrapper may hand on a pipe that does not block.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') die();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_WAIT_MS);
    }
  }
}
