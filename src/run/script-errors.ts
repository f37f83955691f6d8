// Turns a worker's report of a failed script into an error that helps the model to fix the script.
import type { Report } from '../../sandbox/protocol.js';
import { tooDeepError } from '../call/payload-limits.js';
import { describeUnknownModule, findToolset } from '../call/run-context.js';
import { findSourcePosition } from '../compile/find-source-position.js';
import { limitError } from '../core/limits.js';
import type { Position, RunError } from '../core/result.js';
import { type CallState, isFinished } from '../journal/call-state.js';
import type { RunState } from '../journal/run-state.js';
import { formatToolName } from '../modules/build-toolset.js';
import { describeUnknownTool } from '../modules/invocation.js';
import type { Toolset } from '../modules/toolset.js';
import { explainMissingValue } from './missing-values.js';

/** The errors that V8 throws when it refuses an allocation. */
const REFUSED_ALLOCATION = /^RangeError: (?:Array buffer allocation failed|Invalid string length|.*Out of memory)/;
/** The errors of a script that tries to do I/O without a tool. */
const MISSING_IO_GLOBAL = /^ReferenceError: (?:fetch|require|process|XMLHttpRequest|WebSocket|Deno|Bun) is not defined/;
/** The error of `const csv = csv.stringify(rows)`. */
const HIDDEN_GLOBAL = /^ReferenceError: Cannot access '(?:csv|attach|scripts)' before initialization/;

/** Finds the innermost of the script's own frames in a stack, and returns its position in the submitted text. */
export function findScriptPosition(stack: string, { journal }: RunState): Position | undefined {
  const [, line, column] = /(?:^|\n {4}at (?:.*[ (])?)script:(\d{1,9}):(\d{1,9})/.exec(stack) ?? [];
  return line ? findSourcePosition(journal.script, { line: Number(line), column: Number(column) }) : undefined;
}

export function explainFailure(
  report: Report<'threw' | 'exceeded' | 'unreturnable'>,
  run: RunState,
  toolsets: readonly Toolset[],
): RunError {
  if (report.type === 'exceeded') return limitError(report.limit, run.limits);
  if (report.type === 'threw') {
    const error = { ...explainException(report, run, toolsets), ...findScriptPosition(report.stack, run) };
    return explainMissingValue(error, run, run.calls[report.callId - 1]);
  }
  return report.tooDeep
    ? tooDeepError(report.message)
    : explainMissingValue({ kind: 'runtime', code: 'not_json', message: `${report.message}.` }, run);
}

function explainException(report: Report<'threw'>, run: RunState, toolsets: readonly Toolset[]): RunError {
  const { message, module, tool } = report;
  const prefix = report.awaited ? '' : 'A promise that the script never awaited failed. ';
  const call = run.calls[report.callId - 1];
  if (call?.error) {
    const { reason } = call.error;
    // A tool's own message does not say which tool it came from.
    const source = reason === 'tool_error' ? `${formatToolName(call.module, call.tool)} failed: ` : '';
    const kind = reason === 'result_too_large' ? 'limit' : 'tool';
    return { kind, code: reason, message: prefix + source + call.error.message };
  }
  if (REFUSED_ALLOCATION.test(message)) return limitError('memoryMb', run.limits);
  // The script looked up a module or tool that does not exist, just before it threw.
  if (module) {
    const toolset = findToolset(toolsets, module);
    const hint = toolset ? describeUnknownTool(toolset, tool) : describeUnknownModule(module, toolsets);
    return { kind: 'runtime', code: 'unknown_tool', message: `${message}. ${hint}` };
  }
  return { kind: 'runtime', code: 'exception', message: prefix + message + findGlobalHint(message) };
}

function findGlobalHint(message: string): string {
  if (MISSING_IO_GLOBAL.test(message))
    return ". A script reaches the world only through modules['name']['tool'](input).";
  return HIDDEN_GLOBAL.test(message)
    ? ". The script's own variable hides the global of that name, so rename the variable."
    : '';
}

const MAX_TOOLS_NAMED = 5;

export function timeoutError({ limits, clocks, calls }: RunState, activeCalls: readonly CallState[]): RunError {
  const tools = [...new Set(activeCalls.map(({ module, tool }) => formatToolName(module, tool)))];
  if (tools.length === 0) return limitError('timeoutMs', limits);
  const waiting = `It was waiting for ${tools.slice(0, MAX_TOOLS_NAMED).join(', ')}.`;
  // If one call took most of the time, a shorter script would not have helped.
  // A long queue of calls that is moving does not count.
  const isStuck = ({ startMs }: CallState) => clocks.total.elapsedMs - startMs > limits.timeoutMs / 2;
  const noneAnswered = calls.every((call) => !isFinished(call));
  if (activeCalls.some(isStuck) && (noneAnswered || activeCalls.length <= limits.maxConcurrentCalls)) {
    return limitError('timeoutMs', limits, `${waiting} No answer came, so its service may be down or slow.`);
  }
  const error = limitError('timeoutMs', limits);
  return { ...error, message: `${error.message} ${waiting}` };
}

export const NEVER_SETTLES: RunError = {
  kind: 'runtime',
  code: 'never_settles',
  message: 'The script awaits a promise that nothing can settle: no call is in flight and no timer is set.',
};
