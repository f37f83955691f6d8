// Untrusted (worker and compiler). Connects a child process to the host, over the child's stdin and stdout.
import { createFrameReader, createFrameWriter, type Message, type Send } from './frames.js';

/** Kills this process and whatever it started. It uses SIGKILL because `process.exit()` crashes on a busy isolate. */
export function killProcessGroup(): void {
  try {
    process.kill(-process.pid, 'SIGKILL');
  } catch {
    // Under a wrapper such as bubblewrap, this process is not the leader of its group.
  }
  process.kill(process.pid, 'SIGKILL');
}

/**
 * Passes the host's messages to `onMessage`, unchecked, and returns a function that sends a message to the host.
 * The pipes close however the host exits, even by SIGKILL, and this process then kills itself.
 */
export function connectToHost<Incoming extends Message, Outgoing extends Message>(
  onMessage: (message: Incoming) => void,
): Send<Outgoing> {
  const readFrames = createFrameReader(
    (message) => onMessage(message as unknown as Incoming),
    () => Number.POSITIVE_INFINITY,
  );
  process.stdin.on('data', readFrames).on('close', killProcessGroup).on('error', killProcessGroup);
  process.stdout.on('error', killProcessGroup);
  return createFrameWriter(process.stdout);
}

/** Returns how many sent bytes are still buffered in this process because the host has not read them. */
export function getBacklogBytes(): number {
  return process.stdout.writableLength;
}
