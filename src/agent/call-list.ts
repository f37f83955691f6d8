// Formats lists of calls for a model. A long list loses detail, but every call is at least counted.
import { isRecord } from '../../sandbox/json.js';
import type { CallRecord } from '../core/result.js';
import { formatToolName } from '../modules/build-toolset.js';
import { previewJson, toOneLine } from '../util/text.js';

/** A call, shortened to what a model needs. A session's JSON stores these, so the fields must keep their names. */
export interface CallSummary {
  tool: string;
  /** The call's outcome, as one of the fixed phrases of `describeOutcome`. */
  fate: string;
  input: string;
  /** The error message, if the call failed. */
  reason?: string;
}

const MAX_DETAIL_CHARS = 300;

export const mayHaveWritten = ({ write, effect }: CallRecord) => write && effect !== 'none';
const returnedFailure = ({ output }: CallRecord) => isRecord(output) && output.success === false;
export const isUnsuccessful = (call: CallRecord) => call.outcome === 'failed' || returnedFailure(call);

export const formatCalledTool = ({ module, tool }: CallRecord) =>
  formatToolName(toOneLine(module, 100), toOneLine(tool, 100));

function describeOutcome(call: CallRecord): string {
  if (call.reused) return 'reused (an earlier script made it, so it was not made again)';
  if (call.write && call.effect === 'unknown') return 'unknown (it may or may not have happened)';
  if (call.write && call.effect === 'done') return 'done';
  if (call.outcome === 'pending') return 'waiting for approval';
  if (call.outcome === 'failed') return 'failed';
  return returnedFailure(call) ? 'said success: false' : 'ok';
}

export function summariseCall(call: CallRecord): CallSummary {
  const reason =
    call.error?.message ?? (returnedFailure(call) && isRecord(call.output) ? call.output.error : undefined);
  return {
    tool: formatCalledTool(call),
    fate: describeOutcome(call),
    input: previewJson(call.input, MAX_DETAIL_CHARS),
    ...(reason !== undefined && {
      reason: typeof reason === 'string' ? toOneLine(reason, MAX_DETAIL_CHARS) : previewJson(reason, MAX_DETAIL_CHARS),
    }),
  };
}

/**
 * Lists calls under a heading, followed by the number of `counted` calls of each tool. Returns '' if there are none. To
 * fit `maxChars` it first shortens the lines, then shows fewer calls. It always keeps one line for each tool and
 * outcome, even if those exceed the limit.
 */
export function formatCallList(
  heading: string,
  calls: readonly CallSummary[],
  maxChars: number,
  counted: readonly CallRecord[] = [],
): string {
  if (calls.length === 0 && counted.length === 0) return '';
  const counts = formatCounts(counted);
  let text = formatLines(calls, calls.length, MAX_DETAIL_CHARS);
  for (
    let maxPerGroup = calls.length;
    text.length + counts.length > maxChars;
    maxPerGroup = Math.floor(maxPerGroup * 0.75)
  ) {
    text = formatLines(calls, maxPerGroup, MAX_DETAIL_CHARS / 3);
    if (maxPerGroup === 0) break;
  }
  return [heading, text, counts].filter(Boolean).join('\n');
}

function formatCounts(calls: readonly CallRecord[]): string {
  const counts = new Map<string, number>();
  for (const tool of calls.map(formatCalledTool)) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return [...counts].map(([tool, count]) => `- ${tool}, ${count} ${count === 1 ? 'call' : 'calls'}: done`).join('\n');
}

/** Groups calls by tool and outcome. It shows the first `maxPerGroup` calls of each group, and counts the others. */
function formatLines(calls: readonly CallSummary[], maxPerGroup: number, detailChars: number): string {
  const groups = new Map<string, { tool: string; fate: string; count: number }>();
  const lines: string[] = [];
  for (const { tool, fate, input, reason } of calls) {
    const group = groups.get(tool + fate) ?? { tool, fate, count: 0 };
    groups.set(tool + fate, group);
    if (++group.count > maxPerGroup) continue;
    lines.push(
      `- ${tool}(${toOneLine(input, detailChars)}): ${fate}${reason ? `: ${toOneLine(reason, detailChars)}` : ''}`,
    );
  }
  for (const { tool, fate, count } of groups.values()) {
    const hidden = count - maxPerGroup;
    if (hidden > 0) lines.push(`- ${tool}, ${hidden} ${maxPerGroup ? 'more ' : ''}(details cut): ${fate}`);
  }
  return lines.join('\n');
}
