// Trusted (host). Represents one worker process. It tracks the runs that the worker holds, checks every message from
// the worker against them, and sets the worker's limits on memory and message size.
// A run is held from `launch` until the worker reports it `released`, which is a little after the run has ended.
import { fileURLToPath } from 'node:url';
import type { UncheckedMessage } from '../ipc/frames.js';
import {
  type GuestEvent,
  isFinalReport,
  type Launch,
  parseWorkerMessage,
  type Report,
  type ToWorker,
} from '../protocol.js';
import { ConfinedProcess, type ProcessExit, type WrapCommand } from './child-process.js';
import type { IsolatedVmPackage } from './find-isolated-vm.js';
import { StepGate } from './step-gate.js';
import { TenantCounts } from './tenant-counts.js';

/** The default memory limit of a run. A new worker creates its spare isolates with it. */
export const DEFAULT_MEMORY_MB = 128;

/** Covers Node, isolated-vm, spare isolates and messages in transit. An idle worker that is larger is replaced. */
const BASE_MEMORY_MB = 192;
/**
 * Each run may add this multiple of its `memoryMb` to the worker. V8 overshoots an isolate's limit before it collects
 * garbage, and does not count what it allocates outside the heap.
 */
const RUN_MEMORY_FACTOR = 2;
const START_TIMEOUT_MS = 15_000;
/** A worker that takes longer to release an ended run is killed. Nothing else stops some of V8's built-ins. */
const RELEASE_TIMEOUT_MS = 1000;
/**
 * The release timeout is counted in this many ticks of an interval. After the host stalls, a single timer would fire
 * before the host had read a release that the worker sent in time.
 */
const RELEASE_TICKS = 10;
const MESSAGE_OVERHEAD_BYTES = 256 * 1024;

/** Receives the reports of one run. */
export interface RunListener {
  /** If this throws, the worker is killed for a protocol violation. */
  onReport(report: Report): void;
  /** This is called if the worker exits before the run has ended. */
  onExit(exit: ProcessExit): void;
  /** The run was taken off this worker through no fault of its own. It should ask for another, and replay there. */
  onMove(): void;
}

export interface WorkerOptions {
  isolatedVm: IsolatedVmPackage;
  wrap: WrapCommand | undefined;
  /** The cap on the worker's resident memory. It is raised only where a single run needs more. */
  maxMemoryMb: number;
  /** This is called when the worker becomes ready, and each time it finishes a step or releases a run. */
  onCapacity(): void;
  /** This is called after each reading of the worker's memory. */
  onMeasured(): void;
  /** `culprits` has the tenants of the runs that are known to have brought the exit about. */
  onExit(exit: ProcessExit, culprits: string[]): void;
}

/** What a busy worker is used for: ordinary runs, the runs of noisy tenants, or one run that shares with no other. */
export type WorkerRole = 'shared' | 'quarantine' | 'alone';

interface ActiveRun {
  id: number;
  tenant: string;
  launch: Omit<Launch, 'text'>;
  /** This is unset once the run has ended and the host is only waiting for its release. */
  listener: RunListener | undefined;
  /** The worker has sent the run's final report, so it needs no `stop` message. */
  endedByWorker?: boolean;
  /** The run broke a limit or would not stop. If the worker dies before it is released, this run is the cause. */
  isRunaway?: boolean;
  releaseTimer?: NodeJS.Timeout;
}

export class WorkerHandle {
  readonly child: ConfinedProcess<ToWorker>;
  readonly steps: StepGate;
  readonly runsByTenant = new TenantCounts();
  ready = false;
  /** The pool sets this while the worker holds runs. */
  role: WorkerRole | undefined;
  /** The tenant that the worker was last granted to. The next run that is launched belongs to it. */
  tenant = '';
  /** The priority of its threads has been lowered, which cannot be undone. */
  hasLowPriority = false;
  /** Why isolated-vm did not load in the worker, if it did not. */
  loadError: string | undefined;
  /** When the worker became ready, or last released a run. */
  lastFreedAt = 0;
  /** How many runs have been launched here. It is also the id of the latest run. */
  totalRuns = 0;
  readonly #runs = new Map<number, ActiveRun>();
  readonly #options: WorkerOptions;
  readonly #startTimer: NodeJS.Timeout;
  // Freed memory is slow to return to the system, so these limits are lowered only when the worker holds no runs.
  #maxMemoryMb = BASE_MEMORY_MB;
  #maxMessageBytes = MESSAGE_OVERHEAD_BYTES;
  #largestRunMb = 0;

  constructor(options: WorkerOptions) {
    const { isolatedVm, wrap } = options;
    const entry = fileURLToPath(new URL('./worker.cjs', import.meta.url));
    this.#options = options;
    this.steps = new StepGate(
      (run, event) => this.child.send({ ...event, run }),
      () => this.runCount,
    );
    this.child = new ConfinedProcess({
      args: ['--no-node-snapshot', '--allow-addons', entry, isolatedVm.folder, String(DEFAULT_MEMORY_MB)],
      readable: [entry, ...isolatedVm.readable],
      wrap,
      maxMemoryMb: () => this.#maxMemoryMb,
      maxMessageBytes: () => this.#maxMessageBytes,
      onMessage: (message) => this.#onMessage(message),
      onMeasured: () => this.#onMeasured(),
      onExit: (exit) => this.#onExit(exit),
    });
    this.child.setBusy(true);
    this.#startTimer = setTimeout(
      () => this.child.kill('protocol_violation', `The worker did not become ready within ${START_TIMEOUT_MS} ms.`),
      START_TIMEOUT_MS,
    );
  }

  /** How many runs the worker holds, including those that have ended but are not released yet. */
  get runCount(): number {
    return this.#runs.size;
  }

  /** Whether the worker is ready, holds no runs, and has nothing left over that could harm its next run. */
  get isClean(): boolean {
    return this.ready && this.runCount === 0 && !this.hasLowPriority && this.child.memoryMb <= BASE_MEMORY_MB;
  }

  /** Starts a run, and returns its id within this worker. */
  launch({ text, ...launch }: Launch, listener: RunListener): number {
    const run = ++this.totalRuns;
    this.#runs.set(run, { id: run, tenant: this.tenant, launch, listener });
    this.runsByTenant.add(this.tenant, 1);
    this.#raiseLimits(launch);
    this.steps.startStep(run);
    this.child.setBusy(true);
    this.child.send({ type: 'launch', run, ...launch, text });
    return run;
  }

  /** Sends an event to a run. It does nothing if the run has ended. */
  deliver(run: number, event: GuestEvent): void {
    if (this.#runs.get(run)?.listener) this.steps.deliver(run, event);
  }

  /** Ends a run. Its listener is not called again. */
  stop(run: number): void {
    if (this.#endRun(run) && !this.#runs.get(run)?.endedByWorker) this.child.send({ type: 'stop', run });
  }

  /** Returns the runs that have not ended, oldest first. */
  listRuns(): ActiveRun[] {
    return [...this.#runs.values()].filter(({ listener }) => listener);
  }

  listLongSteps(): ActiveRun[] {
    return this.steps.listLongSteps().flatMap((run) => this.#runs.get(run) ?? []);
  }

  /** Stops runs, and tells each to go on in another worker. */
  move(runs: ActiveRun[]): void {
    const listeners = runs.map(({ listener }) => listener);
    for (const { id } of runs) this.stop(id);
    for (const listener of listeners) listener?.onMove();
  }

  /** Moves half of the runs, to free memory. The newest runs of the tenants that have the most here go first. */
  moveHalf(): void {
    const runs = this.listRuns();
    // A run that has ended is about to give its memory back, which may be enough.
    if (runs.length < this.runCount) return;
    runs.sort((a, b) => this.runsByTenant.get(b.tenant) - this.runsByTenant.get(a.tenant) || b.id - a.id);
    this.move(runs.slice(0, Math.floor(runs.length / 2)));
  }

  /** Raises the limits on memory and message size to fit a run that has just been added. */
  #raiseLimits({ memoryMb, limits }: Omit<Launch, 'text'>): void {
    let allRunsMb = BASE_MEMORY_MB;
    for (const { launch } of this.#runs.values()) allRunsMb += launch.memoryMb * RUN_MEMORY_FACTOR;
    this.#largestRunMb = Math.max(this.#largestRunMb, memoryMb);
    const capMb = Math.max(this.#options.maxMemoryMb, BASE_MEMORY_MB + this.#largestRunMb * RUN_MEMORY_FACTOR);
    this.#maxMemoryMb = Math.max(this.#maxMemoryMb, Math.min(allRunsMb, capMb));
    this.steps.setLimits(capMb, this.#largestRunMb);

    // The guest compares these limits with a string's length, and each UTF-16 unit takes up to three bytes of UTF-8.
    const maxTextChars = Math.max(
      limits.maxToolInputBytes,
      limits.maxLogBytes,
      limits.maxAttachmentBytes * 1.5,
      limits.maxReturnBytes + limits.maxStateBytes,
    );
    this.#maxMessageBytes = Math.max(this.#maxMessageBytes, maxTextChars * 3 + MESSAGE_OVERHEAD_BYTES);
  }

  /** Detaches the run's listener and starts its release timeout. Returns false if the run had already ended. */
  #endRun(id: number): boolean {
    const run = this.#runs.get(id);
    if (!run?.listener) return false;
    run.listener = undefined;
    this.steps.endRun(id);
    let ticks = 0;
    run.releaseTimer = setInterval(() => {
      if (++ticks !== RELEASE_TICKS) return;
      run.isRunaway = true;
      this.child.kill('protocol_violation', `The worker did not stop a run within ${RELEASE_TIMEOUT_MS} ms.`);
    }, RELEASE_TIMEOUT_MS / RELEASE_TICKS);
    return true;
  }

  /** Every message from the worker passes through here. It throws on a protocol violation, which kills the worker. */
  #onMessage(unchecked: UncheckedMessage): void {
    const message = parseWorkerMessage(unchecked);
    if (message.type === 'ready' || message.type === 'load_failed') {
      if (this.ready) throw new Error(`The worker sent '${message.type}' when it was already ready.`);
      if (message.type === 'load_failed') {
        this.loadError = message.text;
        throw new Error(message.text);
      }
      this.ready = true;
      clearTimeout(this.#startTimer);
      this.#announceCapacity();
      return;
    }

    const run = this.#runs.get(message.run);
    if (!run) throw new Error('The worker sent a message about a run that it does not hold.');
    if (message.type === 'released') {
      if (run.listener) throw new Error('The worker released a run that had not ended.');
      clearInterval(run.releaseTimer);
      this.#runs.delete(message.run);
      this.runsByTenant.add(run.tenant, -1);
      this.#announceCapacity();
      return;
    }
    run.endedByWorker ||= isFinalReport(message);
    run.isRunaway ||= message.type === 'exceeded';
    if (message.type === 'idle') this.steps.finishStep(run.id);
    run.listener?.onReport(message);
    if (run.endedByWorker) this.#endRun(run.id);
    else if (message.type === 'idle') this.#options.onCapacity();
  }

  #onMeasured(): void {
    this.steps.onMeasured(this.child.memoryMb);
    if (this.steps.isOverfull) this.moveHalf();
    this.#options.onMeasured();
  }

  /** Tells the pool that the worker can take a run. A worker with no runs first goes back to its idle limits. */
  #announceCapacity(): void {
    this.lastFreedAt = performance.now();
    if (this.runCount === 0) {
      this.#maxMemoryMb = BASE_MEMORY_MB;
      this.#maxMessageBytes = MESSAGE_OVERHEAD_BYTES;
      this.#largestRunMb = 0;
      this.child.setBusy(false);
    }
    this.#options.onCapacity();
  }

  #onExit(exit: ProcessExit): void {
    const runs = [...this.#runs.values()];
    this.#runs.clear();
    clearTimeout(this.#startTimer);
    // The pool is told first, so that a listener which asks for another worker is not given this one.
    const isBlameless = exit.cause === 'closed' || exit.cause === 'unmeasured';
    const culprits = isBlameless ? [] : runs.filter(({ isRunaway }) => isRunaway || this.role === 'alone');
    this.#options.onExit(
      exit,
      culprits.map(({ tenant }) => tenant),
    );
    for (const { listener, releaseTimer } of runs) {
      clearInterval(releaseTimer);
      if (exit.cause === 'unmeasured') listener?.onMove();
      else listener?.onExit(exit);
    }
  }
}
