// The path of one script: unfence, parse, normalise, then transpile and check at once.
import { type Compiled, failure } from '../protocol.js';
import { unfence } from './fence.js';
import { diagnosticsOf, errorAt, type Finding, rejection } from './finding.js';
import { normalise } from './normalise.js';
import { refusalsOf } from './refusals.js';
import { nodesOf, parse } from './syntax.js';
import { transpile } from './transpile.js';

const OPEN_FENCE = 'The code fence does not close where the script ends. Send the whole script, and nothing after it.';
const TOO_DEEP = 'The script is nested too deeply to compile. Flatten it, with variables for its inner parts.';

export async function compile(source: string): Promise<Compiled> {
  try {
    return await attempt(source);
  } catch (error) {
    if (error instanceof RangeError) return failure('limit', 'nested_too_deep', TOO_DEEP);
    throw error;
  }
}

async function attempt(source: string): Promise<Compiled> {
  const code = unfence(source);
  const file = parse(code ?? source);
  const invalid = (findings: Finding[]) => rejection('syntax', diagnosticsOf(file, findings));
  const nodes = nodesOf(file);
  const refused = invalid(
    code === undefined ? [errorAt(source.search(/\S/), 'invalid_syntax', OPEN_FENCE)] : refusalsOf(file, nodes),
  );
  if (refused) return refused;

  const script = await transpile(file, normalise(file, nodes));
  if (Array.isArray(script)) return invalid(script) as Compiled;
  return { script, diagnostics: [] };
}
