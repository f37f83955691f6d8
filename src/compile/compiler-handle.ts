// Trusted (host). Represents one compiler process: starts it, sends it jobs, and checks the shape of its replies.

import type { DeclaredModule } from '../../declarations/index.js';
import { ConfinedProcess, type ProcessExit, type WrapCommand } from '../../sandbox/host/child-process.js';
import type { UncheckedMessage } from '../../sandbox/ipc/frames.js';
import { isRecord } from '../../sandbox/json.js';
import { sha256 } from '../util/hash.js';
import { getOrCreate } from '../util/memoize.js';
import { CodeCache } from './code-cache.js';
import type { Installation } from './installation.js';
import type { CompileResult, CompilerRequest, CompilerSettings } from './protocol.js';

/** A new process uses about 100 MB. It asks to be recycled long before it reaches this limit. */
export const MAX_MEMORY_MB = 768;
/** A process is also replaced once it holds this many modules, which bounds the keys that the host keeps for it. */
const MAX_MODULES = 20_000;
/** This is far more than the compiled code and source map of the largest script that is allowed. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface CompilerListener {
  onReady(): void;
  onCompiled(compiled: CompileResult, needsRecycling: boolean): void;
  onExit(exit: ProcessExit): void;
}

const moduleKeys = new WeakMap<DeclaredModule, string>();

/** Returns a hash of the module's content, so that a module which is rebuilt for each request is parsed only once. */
function getModuleKey(module: DeclaredModule): string {
  return getOrCreate(moduleKeys, module, () =>
    sha256(JSON.stringify([module.name, module.types, module.constraints, module.tools]), 'base64url').slice(0, 22),
  );
}

function isCompileResult(value: unknown): value is CompileResult {
  if (!isRecord(value) || !Array.isArray(value.diagnostics)) return false;
  if ('error' in value) return isRecord(value.error) && typeof value.error.message === 'string';
  return isRecord(value.script) && typeof value.script.code === 'string';
}

export class CompilerHandle {
  readonly child: ConfinedProcess<CompilerRequest>;
  readonly #sentModuleKeys = new Set<string>();
  #hasSeenScript = false;

  constructor(installation: Installation, wrap: WrapCommand | undefined, listener: CompilerListener) {
    const cache = new CodeCache(installation.typescript);
    const file = cache.findFile();
    const settings: CompilerSettings = { installation, codeCache: { file, isWritable: cache.prepareFolder() } };
    this.child = new ConfinedProcess({
      // The compiler starts one process, esbuild's service, and one thread, which kills it if the host exits.
      args: ['--allow-child-process', '--allow-worker', installation.entry, JSON.stringify(settings)],
      readable: [...Object.values(installation), ...(file ? [file] : [])],
      wrap,
      maxMessageBytes: () => MAX_REPLY_BYTES,
      maxMemoryMb: () => MAX_MEMORY_MB,
      onMessage: ({ type, compiled, needsRecycling, text }: UncheckedMessage) => {
        if (type === 'ready' && !this.#hasSeenScript) {
          if (text && settings.codeCache.isWritable) cache.save(Buffer.from(text, 'base64'));
          listener.onReady();
        } else if (type === 'compiled' && isCompileResult(compiled))
          listener.onCompiled(compiled, needsRecycling === true || this.#sentModuleKeys.size > MAX_MODULES);
        else throw new Error('The compiler sent a message that is not part of the protocol.');
      },
      onExit: listener.onExit,
    });
  }

  compile(source: string, modules: readonly DeclaredModule[] | undefined, hasInput: boolean): void {
    this.#hasSeenScript = true;
    const keys = modules?.map((module) => this.#sendModuleOnce(module));
    const request = { type: 'compile', modules: keys, hasInput, text: source } as const;
    this.child.send(request);
  }

  /** Sends a module's declarations unless the process already has them. Returns the key that jobs refer to it by. */
  #sendModuleOnce(module: DeclaredModule): string {
    const key = getModuleKey(module);
    if (!this.#sentModuleKeys.has(key)) {
      this.#sentModuleKeys.add(key);
      const { name, types, constraints, tools } = module;
      this.child.send({ type: 'module', key, module: { name, types, constraints, tools } });
    }
    return key;
  }
}
