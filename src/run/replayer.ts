// TRUSTED. Keeps a journal's script running on a worker, and checks what the worker reports against the journal.
//
// Starting, resuming and recovering from a crash all work the same way: the script is launched in a fresh isolate and
// sent the journal's events. While it repeats what it has done before, it is replaying, and its reports are only
// compared with the journal. Once it has caught up it is live, and the listener gets its reports.
import { AsyncResource } from 'node:async_hooks';
import type { ProcessExit } from '../../sandbox/host/child-process.js';
import type { WorkerHandle } from '../../sandbox/host/worker-handle.js';
import { buildLaunchText, isFinalReport, type Launch, type Report } from '../../sandbox/protocol.js';
import { RunFailure, refused, unavailable } from '../core/errors.js';
import { type Limits, limitError } from '../core/limits.js';
import type { RunError } from '../core/result.js';
import { serializeEnvironment } from '../journal/environment.js';
import type { Journal } from '../journal/journal.js';
import type { PoolInternals } from '../pool/pool.js';
import { Stopwatch } from '../util/stopwatch.js';

export interface ReplayListener {
  /** The script has started or caught up. What it does from now on is new. */
  onLive(): void;
  /** The script has left its worker, and is being replayed on another until the next `onLive`. */
  onReplay(): void;
  onReport(report: Report): void;
  /** The script cannot go on. An error that is not a `RunFailure` means a broken installation. */
  onFailure(failure: Error): void;
}

/** Replays do not count against the script's limits, but must end too. They may take this much more than those limits. */
const REPLAY_EXTRA_MS = 20_000;

/** Events are held back once the worker has this much left to process, or a long journal would exceed its memory. */
const MAX_BACKLOG_CHARS = 8e6;

/** What V8 prints when it aborts the process over a failed allocation. */
const FATAL_ALLOCATION = /out of memory|invalid (?:array|table|size)|allocation failed|is_heap_oom/i;

export const DIVERGED = refused(
  'replay_diverged',
  'Replayed from its record, the script did not do what it had done before.',
);

/** A frame of the guest's own code in a stack trace, as it appears in JSON text. */
const GUEST_FRAME = /\\+n {4}at (?:[^\\()]{1,100} \()?glovebox:\d+:\d+\)?/g;

/** A script may pass an `error.stack` to a tool. The guest's frames in it differ between releases, so they are ignored. */
function isSameInput(recorded: string, replayed: string): boolean {
  return recorded === replayed || recorded.replace(GUEST_FRAME, '') === replayed.replace(GUEST_FRAME, '');
}

/** The journal does not record these reports. So one may still need its answer, although the script has made it before. */
const HANDLED_IN_REPLAY = new Set<Report['type']>(['exceeded', 'validate']);

export class Replayer {
  /** Worker messages arrive in the async context of whoever started the worker, so each is moved back to this run's. */
  readonly #asyncContext = new AsyncResource('GloveboxRun');
  /** Measures the time spent waiting for a worker or replaying. */
  readonly #notLiveClock = new Stopwatch();
  /** The worker that has the script, and the run's number in that worker. */
  #launched: { worker: WorkerHandle; run: number } | undefined;
  #cancelWorkerRequest: (() => void) | undefined;
  /** What the current isolate has reported so far, repeats included. */
  #reported = { steps: 0, calls: 0, timers: 0, logs: 0, files: 0 };
  /** How many events the current isolate has been sent, and how much of their text it has yet to process. */
  #sent = { events: 0, backlogChars: 0 };
  #cpuMsAtLaunch = 0;
  #live = false;
  #stopped = false;
  /** After a crash, the script has a worker to itself until it has survived this many steps. */
  #isolatedUntilStep: number | undefined;

  constructor(
    private readonly journal: Journal,
    private readonly limits: Readonly<Limits>,
    private readonly workers: PoolInternals['workers'],
    private readonly listener: ReplayListener,
  ) {
    const error = unavailable('no_worker', 'No worker was free to run the script in time. Try again shortly.');
    this.#notLiveClock.setAlarm(limits.timeoutMs + REPLAY_EXTRA_MS, () => this.#fail(error));
  }

  /** Whether the script has processed every event in the journal. Its start counts as a step too. */
  get isIdle(): boolean {
    return this.#live && this.#reported.steps > this.journal.events.length;
  }

  /** Asks for a worker, and launches the script on it. */
  start(): void {
    this.#live = false;
    this.#launched = undefined;
    this.#notLiveClock.start();
    this.#cancelWorkerRequest = this.workers.request({
      alone: this.#isolatedUntilStep !== undefined,
      onGranted: this.#bind((worker: WorkerHandle) => this.#launch(worker)),
      onRefused: this.#bind((error: Error) => {
        if (error.name === 'NoWorkerError') this.#fail(unavailable('no_worker', error.message));
        else this.listener.onFailure(error);
      }),
    });
  }

  /** Sends the script the journal's events that it has not had yet. */
  sendEvents(): void {
    const sent = this.#sent;
    while (this.#launched && sent.backlogChars < MAX_BACKLOG_CHARS) {
      const event = this.journal.events[sent.events];
      if (!event) return;
      sent.events++;
      sent.backlogChars += event.text.length;
      this.#launched.worker.deliver(this.#launched.run, event);
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#notLiveClock.stop();
    this.#cancelWorkerRequest?.();
    this.#launched?.worker.stop(this.#launched.run);
  }

  /** Kills the script's worker, for a protocol violation that was found only after its report was accepted. */
  killWorker(violation: string): void {
    this.#launched?.worker.child.kill('protocol_violation', violation);
  }

  /** Wraps a callback so that it runs in this run's async context, and not at all after `stop`. */
  #bind<T>(callback: (value: T) => void): (value: T) => void {
    return (value) => this.#stopped || this.#asyncContext.runInAsyncScope(callback, undefined, value);
  }

  #launch(worker: WorkerHandle): void {
    const { journal, limits } = this;
    const launch: Launch = {
      seed: journal.seed,
      at: journal.startTime,
      limits,
      memoryMb: limits.memoryMb,
      cpuMs: limits.cpuMs - journal.cpuMs,
      replaySteps: journal.lastIdle.steps,
      replayCpuMs: limits.cpuMs + REPLAY_EXTRA_MS,
      text: buildLaunchText(
        journal.toolNames,
        journal.stateJson,
        journal.script.code,
        serializeEnvironment(journal.environment),
      ),
    };
    const run = worker.launch(launch, {
      onReport: this.#bind((report: Report) => this.#onReport(report)),
      // The pool moves a run off a worker that is overloaded. That is not the run's fault, so it need not replay alone.
      onMove: this.#bind<void>(() => this.#restart(this.#isolatedUntilStep)),
      onExit: this.#bind((exit: ProcessExit) => this.#onWorkerExit(exit)),
    });
    this.#launched = { worker, run };
    this.#reported = { steps: 0, calls: 0, timers: 0, logs: 0, files: 0 };
    this.#cpuMsAtLaunch = journal.cpuMs;
    this.#sent = { events: 0, backlogChars: 0 };
    this.sendEvents();
    if (journal.lastIdle.steps === 0) this.#goLive();
  }

  #goLive(): void {
    this.#live = true;
    this.#notLiveClock.stop();
    this.listener.onLive();
  }

  /** Throws on a protocol violation, which kills the worker. No script can make a sound worker commit one. */
  #onReport(report: Report): void {
    if ('cpuMs' in report) this.journal.cpuMs = this.#cpuMsAtLaunch + report.cpuMs;
    if (report.type === 'idle') this.#onIdle(report);
    else if (this.#checkForRepeat(report)) return;
    else if (this.#live || HANDLED_IN_REPLAY.has(report.type)) this.#onNewReport(report);
    // The script has done something new before it caught up.
    else if (report.type === 'call' || report.type === 'timer' || isFinalReport(report)) this.#fail(DIVERGED);
  }

  /** Counts a report, and returns whether the journal has it already. A repeated call must equal the recorded one. */
  #checkForRepeat(report: Report): boolean {
    const { journal } = this;
    const reported = this.#reported;
    if (report.type === 'log') return ++reported.logs <= journal.logCount;
    if (report.type === 'file') return ++reported.files <= journal.fileCount;
    if (report.type !== 'call' && report.type !== 'timer') return false;
    const expectedId = report.type === 'call' ? ++reported.calls : ++reported.timers;
    if (report.id !== expectedId) throw new Error(`it reported a ${report.type} out of order`);
    if (report.type === 'timer') return report.id <= journal.timerCount;

    const recorded = journal.requests[report.id - 1];
    if (!recorded) return false;
    if (
      recorded.module !== report.module ||
      recorded.tool !== report.tool ||
      !isSameInput(recorded.text, report.text)
    ) {
      this.#fail(DIVERGED);
    }
    return true;
  }

  #onNewReport(report: Report): void {
    const { journal } = this;
    // The listener comes first, so that a report which it refuses or throws on never enters the journal.
    this.listener.onReport(report);
    if (this.#stopped) return;
    if (report.type === 'log') journal.logCount++;
    if (report.type === 'file') journal.fileCount++;
    if (report.type === 'timer') journal.timerCount++;
    if (report.type === 'call') {
      const { module, tool, sendable, text, repeat } = report;
      journal.requests.push({ module, tool, sendable, text, repeat });
    }
  }

  /** The script has finished a step, and waits for the next event. */
  #onIdle(report: Report<'idle'>): void {
    const { journal } = this;
    if (report.steps !== ++this.#reported.steps || report.steps > this.#sent.events + 1) {
      throw new Error('it reported a step for an event that it was not sent');
    }
    const { steps, calls, timers } = this.#reported;
    // Step 1 is the script's start, so step n processed the event at index n - 2.
    this.#sent.backlogChars -= journal.events[steps - 2]?.text.length ?? 0;
    this.sendEvents();
    if (!this.#live) {
      if (steps < journal.lastIdle.steps) return;
      if (calls !== journal.lastIdle.calls || timers !== journal.lastIdle.timers) {
        this.#fail(DIVERGED);
        return;
      }
      this.#goLive();
    }
    journal.lastIdle = { steps, calls, timers };
    this.listener.onReport(report);

    // A script that gets past the crash point did not cause the crash. It moves back to a shared worker, because the
    // other runs from the crashed worker are waiting for their turn alone.
    const survivedCrashPoint = this.#isolatedUntilStep !== undefined && steps >= this.#isolatedUntilStep;
    if (survivedCrashPoint && !this.#stopped && !this.workers.dedicated) {
      this.#launched?.worker.stop(this.#launched.run);
      this.#restart(undefined);
    }
  }

  /** Any run in the worker could have caused its exit. So each is replayed alone, and fails only if it crashes again. */
  #onWorkerExit({ cause, detail }: ProcessExit): void {
    if (cause === 'closed') {
      this.#fail(unavailable('no_worker', 'The pool was closed while the script ran.'));
    } else if (this.#isolatedUntilStep === undefined) {
      this.#restart(this.journal.events.length + 1);
    } else if (cause === 'memory' || FATAL_ALLOCATION.test(detail)) {
      this.#fail(limitError('memoryMb', this.limits));
    } else {
      process.emitWarning('A script crashed its Glovebox worker.', { code: 'GLOVEBOX_WORKER_CRASH', detail });
      const message = 'The script crashed its sandbox, and did so again when it was replayed alone.';
      this.#fail({ kind: 'crash', code: 'worker_crashed', message });
    }
  }

  #restart(isolatedUntilStep: number | undefined): void {
    this.#isolatedUntilStep = isolatedUntilStep;
    this.listener.onReplay();
    this.start();
  }

  #fail(error: RunError): void {
    this.listener.onFailure(new RunFailure(error));
  }
}
