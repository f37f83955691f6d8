// Trusted (host). Starts and supervises one confined child process, which is either a worker or a compiler.
// The child gets an empty environment and runs under Node's permission model. The host reads its messages as frames,
// measures its memory from outside, and kills it if it breaks the protocol or grows too large.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { createFrameReader, createFrameWriter, type Message, type UncheckedMessage } from '../ipc/frames.js';
import { SpareDescriptor } from './file-descriptors.js';
import { MEMORY_POLL_MS, readResidentMb } from './memory-usage.js';

/** The command that starts a child process. */
export interface Command {
  command: string;
  args: string[];
  /** The files and folders that the process needs to read, besides Node's own. */
  readable: string[];
}

/** Changes the command that starts a child process, for example to run it under bubblewrap. */
export type WrapCommand = (command: Command) => Pick<Command, 'command' | 'args'>;

export interface ProcessExit {
  /**
   * - `crashed`: it exited on its own, failed to start, or was killed by another program.
   * - `memory`: the host killed it for using too much memory.
   * - `protocol_violation`: the host killed it for sending a bad message or missing a deadline.
   * - `unmeasured`: the host killed it because it could not read how much memory it uses.
   * - `closed`: the host no longer needed it.
   */
  cause: 'crashed' | 'memory' | 'protocol_violation' | 'unmeasured' | 'closed';
  /** Explains the exit to the host's developer. It may contain paths, so never show it to a script or a model. */
  detail: string;
}

export interface ConfinedProcessOptions {
  /** Node's flags, the entry file and its arguments. */
  args: string[];
  readable: string[];
  wrap?: WrapCommand | undefined;
  /** The two limits are functions because a worker's limits change with the runs that it holds. */
  maxMessageBytes(): number;
  maxMemoryMb(): number;
  /** If this throws, the child is killed for a protocol violation. */
  onMessage(message: UncheckedMessage): void;
  /** This is called after each reading of the memory that is within the limit. */
  onMeasured?(): void;
  /** This is called once. No message is delivered after it. */
  onExit(exit: ProcessExit): void;
}

const PERMISSION_FLAG = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission';
/** Each child leads its own process group, so that one signal also kills whatever it started. */
const USE_PROCESS_GROUP = process.platform !== 'win32';
const MAX_STDERR_CHARS = 4000;

export class ConfinedProcess<Outgoing extends Message> {
  readonly send: (message: Outgoing) => void;
  /** Resolves when the process has exited and its pipes are closed. After `kill`, that is later than `onExit`. */
  readonly closed: Promise<void>;
  /** The resident memory at the latest poll. */
  memoryMb = 0;
  readonly #process: ChildProcess;
  readonly #options: ConfinedProcessOptions;
  readonly #spareDescriptor: SpareDescriptor;
  #memoryPollTimer: NodeJS.Timeout | undefined;
  #busy = false;
  #exited = false;

  constructor(options: ConfinedProcessOptions) {
    this.#options = options;
    const { readable, wrap = (command) => command } = options;
    // A garbage collection that waits for helper threads stalls whenever the other cores are busy.
    const flags = [
      PERMISSION_FLAG,
      '--no-warnings',
      '--single-threaded-gc',
      ...readable.map((path) => `--allow-fs-read=${path}`),
    ];
    const { command, args } = wrap({ command: process.execPath, args: [...flags, ...options.args], readable });
    // This module is slow to load, so it is loaded at first use.
    const { spawn } = process.getBuiltinModule('node:child_process');
    const child: ChildProcess = spawn(command, args, { env: {}, detached: USE_PROCESS_GROUP, windowsHide: true });
    this.#process = child;
    this.#spareDescriptor = new SpareDescriptor();
    // If the host has no file descriptors left, the child has no pipes. The 'error' event then gives the reason.
    this.send = child.stdin ? createFrameWriter(child.stdin) : () => {};

    const readFrames = createFrameReader(
      (message) => this.#exited || options.onMessage(message),
      options.maxMessageBytes,
    );
    child.stdout?.on('data', (chunk: Buffer) => {
      try {
        if (!this.#exited) readFrames(chunk);
      } catch (error) {
        this.kill('protocol_violation', error instanceof Error ? error.message : String(error));
      }
    });

    let stderr = '';
    child.stderr?.on('data', (chunk: Buffer) => {
      if (stderr.length < MAX_STDERR_CHARS) stderr += chunk.toString('utf8', 0, MAX_STDERR_CHARS);
    });
    // A broken pipe means that the child is exiting. The 'close' event reports that, with the reason.
    for (const pipe of this.#pipes) pipe.on('error', () => {});
    // A surviving descendant would keep the pipes open, and then 'close' would never fire.
    child.on('exit', () => this.#killGroup());
    child.on('error', (error) => this.kill('crashed', error.message));
    this.closed = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        this.#reportExit({ cause: 'crashed', detail: `${signal ?? `exit code ${code}`}\n${stderr}`.trim() });
        resolve();
      });
    });
    this.#keepHostAlive(false);
  }

  get pid(): number | undefined {
    return this.#process.pid;
  }

  /** A busy child keeps the host's event loop alive and has its memory polled. An idle one lets the host exit. */
  setBusy(busy: boolean): void {
    if (this.#exited || busy === this.#busy) return;
    this.#busy = busy;
    this.#keepHostAlive(busy);
    if (busy) this.#memoryPollTimer ??= setInterval(() => void this.#checkMemory(), MEMORY_POLL_MS).unref();
  }

  /** Kills the child and its descendants, and calls `onExit` before it returns. */
  kill(cause: ProcessExit['cause'], detail = ''): void {
    if (this.#exited) return;
    // Otherwise the host could exit while a caller is still awaiting `closed`.
    this.#keepHostAlive(true);
    this.#killGroup();
    this.#reportExit({ cause, detail });
  }

  get #pipes(): Socket[] {
    return [this.#process.stdin, this.#process.stdout, this.#process.stderr].filter(Boolean) as Socket[];
  }

  #keepHostAlive(keepAlive: boolean): void {
    for (const handle of [this.#process, ...this.#pipes]) handle[keepAlive ? 'ref' : 'unref']();
  }

  async #checkMemory(): Promise<void> {
    // Polling stops only after one reading of the idle child. Otherwise a series of short jobs would never be measured.
    if (!this.#busy) {
      clearInterval(this.#memoryPollTimer);
      this.#memoryPollTimer = undefined;
    }
    const { pid, exitCode, signalCode } = this.#process;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    try {
      this.memoryMb = await this.#spareDescriptor.lend(() => readResidentMb(pid));
    } catch (error) {
      // A process that is not watched could take all of the machine's memory.
      this.kill('unmeasured', `The memory of the process could not be measured. ${error}`);
    }
    if (this.memoryMb > this.#options.maxMemoryMb()) {
      this.kill('memory', `The process grew to ${Math.round(this.memoryMb)} MB, which is over its limit.`);
    }
    if (!this.#exited) this.#options.onMeasured?.();
  }

  #killGroup(): void {
    if (this.pid === undefined) return;
    try {
      process.kill(USE_PROCESS_GROUP ? -this.pid : this.pid, 'SIGKILL');
    } catch {
      // The process has already exited.
    }
  }

  #reportExit(exit: ProcessExit): void {
    if (this.#exited) return;
    this.#exited = true;
    clearInterval(this.#memoryPollTimer);
    this.#spareDescriptor.close();
    this.#options.onExit(exit);
  }
}
