// Compiles the saved scripts that a run may call.
import { LRUCache } from 'lru-cache';
import { printToolAddress, SCRIPTS_MODULE } from '../../declarations/index.js';
import type { DefinedScript, SavedScripts } from '../catalogue/saved-scripts.js';
import type { CompileResult } from '../compile/protocol.js';
import type { Script } from '../compile/script.js';
import { RunFailure } from '../core/errors.js';
import type { StoredScript } from '../journal/environment.js';

const compiledScripts = new LRUCache<string, Script>({
  maxSize: 2e7,
  sizeCalculation: ({ code }) => code.length + 1000,
});

/** Returns the saved scripts that a script may call, directly or through others. Throws `RunFailure`. */
export async function loadSavedScripts(
  caller: Script,
  { byName }: SavedScripts,
  compile: (source: string) => Promise<CompileResult>,
): Promise<StoredScript[]> {
  const listUsed = ({ savedScripts = [] }: Script) => (savedScripts === 'all' ? byName.keys() : savedScripts);
  const loaded: StoredScript[] = [];
  // The set grows while it is iterated.
  const names = new Set(listUsed(caller));
  for (const name of names) {
    const saved = byName.get(name);
    if (!saved) continue;
    const script = compiledScripts.get(saved.version) ?? checkCompiled(await compile(saved.code), saved);
    compiledScripts.set(saved.version, script);
    for (const used of listUsed(script)) names.add(used);
    const { version, input, acceptedOutput } = saved;
    const { code, literals } = script;
    loaded.push({ name, version, code, literals, inputSchema: input?.json, outputSchema: acceptedOutput });
  }
  return loaded;
}

function checkCompiled(compiled: CompileResult, { name }: DefinedScript): Script {
  if ('script' in compiled) return compiled.script;
  const { kind, message } = compiled.error;
  if (kind !== 'syntax' && kind !== 'type') throw new RunFailure(compiled.error);
  throw new RunFailure({
    kind,
    code: 'invalid_saved_script',
    message: `${printToolAddress(SCRIPTS_MODULE, name)} has a mistake that only the host can correct. ${message}`,
  });
}
