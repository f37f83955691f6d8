// Trusted (host). Lets the host cope when it has used up its file descriptors, as under a flood of connections.
import { devNull } from 'node:os';
import { closeSync, openSync } from './fs.js';

export function isOutOfDescriptors(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'EMFILE' || code === 'ENFILE';
}

/**
 * Throws the system's error if no descriptor is free. Call it before looking for a package: Node takes a package.json
 * that it cannot open for one that does not exist, and remembers that.
 */
export function requireFreeDescriptor(): void {
  try {
    closeSync(openSync(devNull, 'r'));
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
  }
}

/** Whether an error came from the operating system, as when it is short of descriptors or memory. It may pass. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** Keeps one descriptor open, so that there is one to give up when a file must be read and no other is free. */
export class SpareDescriptor {
  #descriptor: number | undefined;

  constructor() {
    this.#open();
  }

  /** Calls `read` with the descriptor closed. Nothing else on this thread can take it until `read` returns. */
  lend<T>(read: () => T): T {
    this.close();
    try {
      return read();
    } finally {
      this.#open();
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #open(): void {
    try {
      this.#descriptor = openSync(devNull, 'r');
    } catch {
      // Another thread took it. The next `lend` tries again.
    }
  }
}
