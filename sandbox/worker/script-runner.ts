// Untrusted (worker). Runs one script in one isolate. It gives the guest one step at a time, forwards the guest's
// reports to the host, and enforces the run's CPU budget.
import type { GuestCommand } from '../guest/main.js';
import type { Send } from '../ipc/frames.js';
import {
  type GuestEvent,
  type GuestReport,
  isFinalReport,
  type Launch,
  MAX_FIELD_LENGTH,
  parseWorkerMessage,
  type Report,
} from '../protocol.js';
import type { Guest, GuestListener, IsolatePool } from './isolate-pool.js';

/** Only this many unhandled rejections are reported for a run, because more would not help to fix the script. */
const MAX_REPORTED_REJECTIONS = 5;

export class ScriptRunner implements GuestListener {
  /** The steps that are waiting to run. */
  readonly #commands: GuestCommand[];
  readonly #launch: Omit<Launch, 'text'>;
  readonly #cancelIsolateRequest: () => void;
  #guest: Guest | undefined;
  #stepping = false;
  #finishRequested = false;
  #stopped = false;
  #lastReportType: Report['type'] | undefined;
  #steps = 0;
  #rejections = 0;
  /** The CPU time that does not count against the current budget: set-up, a finished replay, and waits for the host. */
  #excludedCpuMs = 0;

  constructor(
    { text, ...launch }: Launch,
    isolates: IsolatePool,
    private readonly send: Send<Report>,
    private readonly onReleased: () => void,
  ) {
    const { seed, at, limits } = launch;
    this.#launch = launch;
    this.#commands = [['launch', text, JSON.stringify({ seed, at, limits })]];
    this.#cancelIsolateRequest = isolates.acquire({
      memoryMb: launch.memoryMb,
      onReady: (guest) => {
        this.#guest = guest;
        guest.listener = this;
        this.#excludedCpuMs = this.#readCpuMs();
        void this.#runQueuedSteps(guest);
      },
    });
  }

  /** Queues an event from the host as the script's next step. */
  deliver({ type, text, id, at }: GuestEvent): void {
    if (this.#stopped) return;
    this.#commands.push([type, text, id, at]);
    if (this.#guest && !this.#stepping) void this.#runQueuedSteps(this.#guest);
  }

  /** Ends the run. No report is sent after this, and `onReleased` is called once the isolate is disposed of. */
  stop(): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#cancelIsolateRequest();
    if (!this.#stepping) this.#release();
    // Only disposing of the isolate stops a busy script. Waiting one turn lets the final report be written first.
    else setImmediate(() => this.#dispose());
  }

  /** Ends the run if it is out of memory or CPU time. It is called on a timer, and after each step. */
  checkLimits(): void {
    if (this.#stopped || !this.#stepping) return;
    // isolated-vm disposes of an isolate that is out of memory, even while a built-in keeps its step from ending.
    if (this.#guest?.isolate.isDisposed) this.#sendReport({ type: 'exceeded', limit: 'memoryMb' });
    const budgetMs = this.#replaying ? this.#launch.replayCpuMs : this.#launch.cpuMs;
    if (this.#readCpuMs() > budgetMs) this.#sendReport({ type: 'exceeded', limit: 'cpuMs' });
  }

  onReport(header: string, text: string): void {
    let report: GuestReport;
    try {
      // `run` and `cpuMs` are placeholders that let the report pass validation. They are replaced before it is sent.
      report = parseWorkerMessage(Object.assign(JSON.parse(header), { run: 0, cpuMs: 0, text })) as GuestReport;
    } catch {
      // The host would kill the whole worker for a malformed report, so this fails only the one run.
      const message = 'The script broke the sandbox runtime by rewriting built-ins.';
      report = { type: 'threw', message, stack: '', callId: 0, awaited: true, module: '', tool: '' };
    }
    this.#sendReport(report, text);
  }

  /** Excludes the wait from the budget. isolated-vm's `cpuTime` counts it, because that is the steps' wall time. */
  onBackpressureWait(ms: number): void {
    this.#excludedCpuMs += ms;
  }

  onFinishRequested(): void {
    this.#finishRequested = true;
  }

  onFatalOom(): void {
    this.#sendReport({ type: 'exceeded', limit: 'memoryMb' });
  }

  get #replaying(): boolean {
    return this.#steps < this.#launch.replaySteps;
  }

  async #runQueuedSteps(guest: Guest): Promise<void> {
    this.#stepping = true;
    for (let command = this.#commands.shift(); command && !this.#stopped; command = this.#commands.shift()) {
      await this.#execute(guest, command);
      while (this.#finishRequested && !this.#stopped) {
        this.#finishRequested = false;
        await this.#execute(guest, ['finish']);
      }
      this.checkLimits();
      // When the replay is complete, the budget for new steps starts from zero.
      if (++this.#steps === this.#launch.replaySteps) this.#excludedCpuMs += this.#readCpuMs();
      this.#sendReport({ type: 'idle', steps: this.#steps });
    }
    this.#stepping = false;
    if (this.#stopped) this.#release();
  }

  async #execute(guest: Guest, command: GuestCommand): Promise<void> {
    try {
      // isolated-vm captures the caller's stack on each call into an isolate. In a promise's callback, that stack is short.
      await Promise.resolve(command).then(guest.execute);
    } catch (error) {
      // The guest runtime catches every exception, so isolated-vm has either disposed of the isolate or found an
      // unhandled rejection.
      if (guest.isolate.isDisposed) this.#sendReport({ type: 'exceeded', limit: 'memoryMb' });
      else if (this.#rejections++ < MAX_REPORTED_REJECTIONS)
        this.#sendReport({ type: 'rejection', ...describeRejection(error) });
    }
  }

  #sendReport(report: GuestReport, text = ''): void {
    if (this.#stopped) return;
    const isFinal = isFinalReport(report);
    const hasCpuTime = isFinal || report.type === 'idle';
    const cpuMs = hasCpuTime ? (this.#replaying ? 0 : this.#readCpuMs()) : undefined;
    // The host is busy with the call, and can hear that the step has ended along with the next one. That saves waking it.
    const canWait = report.type === 'idle' && this.#lastReportType === 'call';
    this.#lastReportType = report.type;
    this.send(Object.assign(report, { text, cpuMs }) as Report, canWait);
    if (isFinal) this.stop();
  }

  /** Returns how much of the current budget the script has used. */
  #readCpuMs(): number {
    try {
      return Math.max(0, Number(this.#guest?.isolate.cpuTime ?? 0) / 1e6 - this.#excludedCpuMs);
    } catch {
      // The isolate's own thread has just disposed of it.
      return 0;
    }
  }

  #release(): void {
    setImmediate(() => {
      this.#dispose();
      this.onReleased();
    });
  }

  #dispose(): void {
    try {
      this.#guest?.isolate.dispose();
    } catch {
      // The isolate was already disposed of.
    }
  }
}

/**
 * Returns a rejection's message and its first stack frame in the script. `reason` is a copy that isolated-vm made,
 * either an Error of this process or a primitive, so reading it runs none of the script's code.
 */
function describeRejection(reason: unknown): { message: string; stack: string } {
  const frames = reason instanceof Error ? (reason.stack?.match(/\bscript:\d+:\d+/) ?? []) : [];
  return { message: String(reason).slice(0, MAX_FIELD_LENGTH), stack: frames.join('') };
}
