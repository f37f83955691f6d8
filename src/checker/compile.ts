// Takes one script through every stage: strip the code fence, parse, precheck, normalise, then transpile and check.
import { buildFailure, type CompileResult, type ModuleDeclarations } from '../compile/protocol.js';
import { collectNodes, parse } from './ast.js';
import { type CheckOptions, checkScript } from './check.js';
import { stripCodeFence } from './code-fence.js';
import { buildDiagnostics, buildRejection, createError } from './diagnostics.js';
import { normalise } from './normalise.js';
import { getErrorKind, precheck } from './precheck.js';
import { indexDeclarations } from './scan-declarations.js';
import { findLiteralCalls } from './scan-literals.js';
import { findSavedScripts } from './scan-saved-scripts.js';
import { transpile } from './transpile.js';

const UNCLOSED_FENCE =
  'The code fence does not close where the script ends. Send the whole script, and nothing after it.';
const TOO_DEEP = 'The script is nested too deeply to compile. Flatten it, with variables for its inner parts.';

/** Compiles a script. The check is skipped without `modules`. Rejects only if this process can no longer work. */
export async function compile(
  source: string,
  modules: readonly ModuleDeclarations[] | undefined,
  options: CheckOptions = {},
): Promise<CompileResult> {
  try {
    return await runStages(source, modules, options);
  } catch (error) {
    // A stack overflow is a RangeError.
    if (error instanceof RangeError) return buildFailure('limit', 'nested_too_deep', TOO_DEEP);
    throw error;
  }
}

async function runStages(
  source: string,
  modules: readonly ModuleDeclarations[] | undefined,
  options: CheckOptions,
): Promise<CompileResult> {
  const code = stripCodeFence(source);
  const file = parse(code ?? source);
  const nodes = collectNodes(file);
  const errors =
    code === undefined ? [createError(source.search(/\S/), 'invalid_syntax', UNCLOSED_FENCE)] : precheck(file, nodes);
  if (errors.length > 0) return buildRejection(getErrorKind(errors), buildDiagnostics(file, errors));

  const normalised = normalise(file, nodes, options.hasInput);
  // esbuild runs in a process of its own, so it transpiles while this one checks.
  const transpiling = transpile(file, normalised);
  const checked = modules && checkScript(file, normalised, modules, options);
  const diagnostics = buildDiagnostics(file, checked?.findings ?? []);
  const script = await transpiling;
  if (Array.isArray(script)) return buildRejection('syntax', buildDiagnostics(file, script));
  if (diagnostics[0]?.severity === 'error') return buildRejection('type', diagnostics);
  const findDeclaration = indexDeclarations(nodes);
  const literals = findLiteralCalls(file, nodes, findDeclaration);
  const savedScripts = findSavedScripts(nodes, findDeclaration);
  return { script: { ...script, literals, savedScripts, analysis: checked?.analysis }, diagnostics };
}
