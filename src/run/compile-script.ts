// Compiles a new run's script, and the saved scripts that it may call.
import { listDeclaredToolsets, type RunContext } from '../call/run-context.js';
import { getCatalogue } from '../catalogue/catalogue.js';
import type { Script } from '../compile/script.js';
import { RunFailure } from '../core/errors.js';
import type { Limits } from '../core/limits.js';
import type { Environment } from '../journal/environment.js';
import type { RunSummary } from '../journal/run-state.js';
import type { PoolInternals } from '../pool/pool.js';
import { loadSavedScripts } from './saved-scripts.js';

export interface CompileRequest extends Pick<Environment, 'input' | 'timeZone'> {
  source: string;
  limits: Readonly<Limits>;
  typeCheck: boolean;
  host: RunContext;
  pool: PoolInternals;
}

/** Checks and transpiles the script, and adds the time and the warnings to `summary`. Throws `RunFailure`. */
export async function compileScript(
  { source, input, timeZone, limits, typeCheck, host, pool }: CompileRequest,
  summary: RunSummary,
): Promise<{ script: Script; environment: Environment }> {
  const startedAt = performance.now();
  const { toolsets, savedScripts, signal } = host;
  const job = { timeoutMs: limits.compileMs, maxWaitMs: limits.timeoutMs, signal };
  const modules = typeCheck ? getCatalogue(listDeclaredToolsets(toolsets, savedScripts)).declared : undefined;
  const compiling = pool.compilers.compile({ ...job, source, modules, hasInput: input !== undefined });
  // The first worker starts while the script compiles. If it cannot, the run finds out when it asks for a worker.
  if (pool.workers.all.length === 0) pool.workers.warm().catch(() => {});
  try {
    const compiled = await compiling;
    summary.warnings.push(...compiled.diagnostics.filter(({ severity }) => severity === 'warning'));
    if ('error' in compiled) throw new RunFailure(compiled.error);
    const { script } = compiled;
    // A saved script is the host's own code, and the model could not correct it, so it is not checked.
    const transpile = (code: string) =>
      pool.compilers.compile({ ...job, source: code, modules: undefined, hasInput: true });
    const scripts = savedScripts && (await loadSavedScripts(script, savedScripts, transpile));
    return { script, environment: { input, timeZone, scripts } };
  } finally {
    summary.timings.compileMs = performance.now() - startedAt;
  }
}
