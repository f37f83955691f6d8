// Makes isolates with the guest runtime in them, ahead of time. Each serves one run.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type ivm from 'isolated-vm';
import type { Command } from '../guest/main.js';

/** Both are put in by the build: the guest runtime's bundle, and a bundle for each pack of globals. */
declare const GUEST_RUNTIME: string;
declare const GUEST_PACKS: Record<string, string>;

const SPARES = 2;

export interface Listener {
  report(fields: string, text: string): void;
  settled(): void;
  /** V8 ran out of memory in a way that leaves the isolate's thread stuck for good. */
  wrecked(): void;
}

export interface Guest {
  isolate: ivm.Isolate;
  /** Runs on the isolate's own thread, so this process stays free to stop it. */
  drive(command: Command): Promise<unknown>;
  listener?: Listener;
}

export class Isolates {
  #spares: Promise<Guest>[] = [];
  #latest: Promise<unknown> = Promise.resolve();
  #spareMemoryMb: number;
  #codeCache: ivm.ExternalCopy<ArrayBuffer> | undefined;

  constructor(
    private readonly engine: typeof ivm,
    usualMemoryMb: number,
  ) {
    this.#spareMemoryMb = usualMemoryMb;
  }

  take(memoryMb: number): Promise<Guest> {
    // An isolate's limit is fixed when it is made, so the spares follow the latest run.
    if (memoryMb !== this.#spareMemoryMb) {
      for (const spare of this.#spares.splice(0)) void spare.then(({ isolate }) => isolate.dispose());
      this.#spareMemoryMb = memoryMb;
    }
    return this.#spares.shift() ?? this.#create(memoryMb);
  }

  async restock(): Promise<void> {
    while (this.#spares.length < SPARES) {
      const spare = this.#create(this.#spareMemoryMb);
      this.#spares.push(spare);
      await spare;
    }
  }

  /** One for each turn of the event loop, so that a burst of runs does not keep this process from its messages. */
  #create(memoryMb: number): Promise<Guest> {
    const guest = this.#latest.then(() => nextTurn()).then(() => this.#build(memoryMb));
    this.#latest = guest;
    return guest;
  }

  /** On this thread: handing each step to the isolate's own costs more than it spares. */
  #build(memoryLimit: number): Guest {
    const { Isolate, Callback } = this.engine;
    const isolate = new Isolate({ memoryLimit, onCatastrophicError: () => guest.listener?.wrecked() });
    const install = this.#compileRuntime(isolate).runSync(isolate.createContextSync(), { reference: true });
    // A Callback arrives as a plain function. Those that are `ignored` do not make the guest wait.
    const callbacks = [
      new Callback((fields: string, text: string) => guest.listener?.report(fields, text), { ignored: true }),
      new Callback(() => guest.listener?.settled(), { ignored: true }),
      new Callback((pack: string) => (Object.hasOwn(GUEST_PACKS, pack) ? GUEST_PACKS[pack] : '')),
    ];
    const drive = install.applySync(undefined, callbacks, { result: { reference: true } });
    const guest: Guest = { isolate, drive: (command) => drive.apply(undefined, command) };
    return guest;
  }

  /** The cache comes from an isolate that has run nothing yet, so no script can have touched it. */
  #compileRuntime(isolate: ivm.Isolate): ivm.Script {
    const cache = this.#codeCache ? { cachedData: this.#codeCache } : { produceCachedData: true };
    const script = isolate.compileScriptSync(GUEST_RUNTIME, { filename: 'glovebox', ...cache });
    this.#codeCache ??= (script as ivm.CachedDataResult).cachedData;
    return script;
  }
}
