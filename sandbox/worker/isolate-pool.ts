// Untrusted (worker). Creates isolates with the guest runtime installed, and keeps a few ready ahead of time.
// Each isolate serves one run and is never reused.
import type ivm from 'isolated-vm';
import type { GuestCommand } from '../guest/main.js';
import { getBacklogBytes } from '../ipc/connect-to-host.js';

// scripts/build-worker.mjs defines these: the source of the guest runtime, and the source of each polyfill by name.
declare const GUEST_RUNTIME: string;
declare const GUEST_POLYFILLS: Record<string, string>;

const SPARE_COUNT = 2;

/** Receives what happens in one isolate. */
export interface GuestListener {
  /** The guest sent a report. `header` is the JSON of its fields, and has not been validated. */
  onReport(header: string, text: string): void;
  /** The guest paused for this long, so that the host could catch up with its reports. */
  onBackpressureWait(ms: number): void;
  /** The script has returned and has no call in flight, so the guest asks for the `finish` command. */
  onFinishRequested(): void;
  /** V8 ran out of memory in a way that blocks the isolate's thread permanently. */
  onFatalOom(): void;
}

/** An isolate with the guest runtime installed. */
export interface Guest {
  isolate: ivm.Isolate;
  /** Runs a command on the isolate's own thread, so that the worker's main thread stays free to stop it. */
  execute(command: GuestCommand): Promise<unknown>;
  listener?: GuestListener;
}

interface IsolateRequest {
  memoryMb: number;
  onReady(guest: Guest): void;
}

export class IsolatePool {
  readonly #spares: Guest[] = [];
  readonly #requests = new Set<IsolateRequest>();
  #spareMemoryMb: number;
  #codeCache: ivm.ExternalCopy<ArrayBuffer> | undefined;
  #refillTask: NodeJS.Immediate | undefined;

  constructor(
    private readonly isolatedVm: typeof ivm,
    defaultMemoryMb: number,
  ) {
    this.#spareMemoryMb = defaultMemoryMb;
    while (this.#spares.length < SPARE_COUNT) this.#spares.push(this.#createGuest(defaultMemoryMb));
  }

  /** Calls `onReady` with an isolate, at once if there is a spare. Returns a function that cancels the request. */
  acquire(request: IsolateRequest): () => void {
    // An isolate's memory limit is fixed when it is created, so the spares use the limit of the latest run.
    if (request.memoryMb !== this.#spareMemoryMb) {
      for (const { isolate } of this.#spares.splice(0)) isolate.dispose();
      this.#spareMemoryMb = request.memoryMb;
    }
    const spare = this.#spares.shift();
    if (spare) {
      request.onReady(spare);
    } else {
      this.#requests.add(request);
      this.refill();
    }
    return () => this.#requests.delete(request);
  }

  /**
   * Creates isolates for the waiting requests, and then for the spares. It creates one in each turn of the event loop,
   * so that the worker still reads the host's messages during a burst of runs.
   */
  refill(): void {
    if (this.#requests.size === 0 && this.#spares.length >= SPARE_COUNT) return;
    this.#refillTask ??= setImmediate(() => {
      this.#refillTask = undefined;
      const [request] = this.#requests;
      if (request && this.#requests.delete(request)) request.onReady(this.#createGuest(request.memoryMb));
      else if (this.#spares.length < SPARE_COUNT) this.#spares.push(this.#createGuest(this.#spareMemoryMb));
      this.refill();
    });
  }

  /** Uses the synchronous API, because handing each operation to the isolate's thread costs more than it saves. */
  #createGuest(memoryLimit: number): Guest {
    const { Isolate, Callback } = this.isolatedVm;
    const isolate = new Isolate({ memoryLimit, onCatastrophicError: () => guest.listener?.onFatalOom() });
    const install = this.#compileRuntime(isolate).runSync(isolate.createContextSync(), { reference: true });
    // These are the arguments of `install` in guest/main.ts. A Callback appears in the isolate as a plain function,
    // so no isolated-vm object ever enters it. The guest does not wait for a callback that is `ignored`.
    const callbacks = [
      new Callback((header: string, text: string) => guest.listener?.onReport(header, text), { ignored: true }),
      new Callback((waitedMs: number) => {
        guest.listener?.onBackpressureWait(waitedMs);
        return getBacklogBytes();
      }),
      new Callback(() => guest.listener?.onFinishRequested(), { ignored: true }),
      new Callback((name: string) => (Object.hasOwn(GUEST_POLYFILLS, name) ? GUEST_POLYFILLS[name] : '')),
    ];
    const execute = install.applySync(undefined, callbacks, { result: { reference: true } });
    const guest: Guest = { isolate, execute: execute.apply.bind(execute, undefined) };
    return guest;
  }

  /** Compiles the runtime. The code cache comes from an isolate that has run nothing, so no script can affect it. */
  #compileRuntime(isolate: ivm.Isolate): ivm.Script {
    const cache = this.#codeCache ? { cachedData: this.#codeCache } : { produceCachedData: true };
    const script = isolate.compileScriptSync(GUEST_RUNTIME, { filename: 'glovebox', ...cache });
    this.#codeCache ??= (script as ivm.CachedDataResult).cachedData;
    return script;
  }
}
