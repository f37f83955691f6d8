// Shows a model the shape of what a tool returned, if the tool declares no output and the model would have to guess.
import { isRecord, type Json } from '../../sandbox/json.js';
import { describeShape } from '../catalogue/shapes/index.js';
import type { CallRecord, RunResult } from '../core/result.js';
import { listFirstKeys } from '../modules/large-json/first-keys.js';
import type { Tool } from '../modules/toolset.js';
import { formatCalledTool, isUnsuccessful } from './call-list.js';
import { hashEntry } from './history.js';
import { isResumable, type Session } from './session.js';

const HEADING = 'Types of the results, for tools that declare none:';

/** With less room than this, a type would say too little. The tool then waits for its next answer. */
const MIN_SHAPE_CHARS = 100;
const MAX_SHAPE_CHARS = 1000;
/** The session forgets the oldest tools past this number, and their shapes are shown again. */
const MAX_REMEMBERED_TOOLS = 100;

/**
 * Describes the results of the tools that have answered for the first time, or of all that answered if the script
 * failed. Returns the session in which those count as shown.
 */
export function showShapes(
  session: Session,
  run: RunResult,
  findTool: (call: CallRecord) => Tool | undefined,
  maxChars: number,
): { session: Session; text: string } {
  // The model may never read this reply, because a resume replaces it.
  if (isResumable(run)) return { session, text: '' };
  const shown = new Set(session.shapes);
  const results = [...groupResults(run.calls.filter((call) => !findTool(call)?.output))].filter(
    ([name, values]) => run.status === 'error' || (!shown.has(hashEntry(name)) && !values.every(isBareSuccess)),
  );
  const lines: string[] = [];
  let charsLeft = maxChars - HEADING.length;
  for (const [index, [name, values]] of results.entries()) {
    const start = `\n- ${name}${values.length > 1 ? ` (${values.length} results, merged)` : ''}: `;
    const share = Math.floor(charsLeft / (results.length - index)) - start.length;
    const line = start + describeShape(values, Math.min(Math.max(share, MIN_SHAPE_CHARS), MAX_SHAPE_CHARS));
    if (line.length > charsLeft) break;
    lines.push(line);
    charsLeft -= line.length;
    shown.add(hashEntry(name));
  }
  if (lines.length === 0) return { session, text: '' };
  return { session: { ...session, shapes: [...shown].slice(-MAX_REMEMBERED_TOOLS) }, text: HEADING + lines.join('') };
}

/** Whether a result is only `{ success: true }`, which a tool gets if it returns nothing. */
const isBareSuccess = (value: Json) => isRecord(value) && value.success === true && listFirstKeys(value).length === 1;

/** Groups the results by the tool's name. A result that reports a failure says nothing of the usual shape. */
function groupResults(calls: readonly CallRecord[]): Map<string, Json[]> {
  const results = new Map<string, Json[]>();
  for (const call of calls) {
    if (call.output === undefined || isUnsuccessful(call)) continue;
    const name = formatCalledTool(call);
    const values = results.get(name) ?? [];
    values.push(call.output);
    results.set(name, values);
  }
  return results;
}
