// Checks a script without running it. The check takes a place in the pool, as a run does.
import type { DeclaredModule } from '../../declarations/index.js';
import { RunFailure } from '../core/errors.js';
import { type Limits, limitError } from '../core/limits.js';
import type { Diagnostic } from '../core/result.js';
import type { Permit } from '../pool/admission.js';
import type { PoolInternals } from '../pool/pool.js';

/** A limit that is reached, or a pool that is full, is reported as an error among the diagnostics. */
export async function checkScript(
  script: { source: string; modules: readonly DeclaredModule[]; hasInput: boolean },
  pool: PoolInternals,
  limits: Readonly<Limits>,
): Promise<Diagnostic[]> {
  let permit: Permit | undefined;
  try {
    if (Buffer.byteLength(script.source) > limits.maxSourceBytes)
      throw new RunFailure(limitError('maxSourceBytes', limits));
    permit = await pool.admission.admit(limits.timeoutMs, undefined);
    const job = { ...script, timeoutMs: limits.compileMs, maxWaitMs: limits.timeoutMs };
    return (await pool.compilers.compile(job)).diagnostics;
  } catch (error) {
    if (!(error instanceof RunFailure)) throw error;
    return [{ severity: 'error', code: error.error.code, message: error.error.message }];
  } finally {
    permit?.release();
  }
}
