// Describes how a script uses tools' results, for the host to compare with the real ones when the run ends.
import { formatPath } from '../../sandbox/json.js';
import { ANALYSIS_VERSION, type NullableUse, type ScriptAnalysis } from '../compile/protocol.js';
import { type AnalysisInput, analyse } from './dataflow/analysis.js';
import { hasUntypedResult } from './dataflow/functions.js';
import { type Locate, listFieldReads } from './field-reads.js';
import { findNullableUses } from './rules/events/nullable-uses.js';
import type { RuleContext } from './rules/helpers/context.js';
import { ts } from './toolchain.js';

/** A paused run stores the analysis, so each of its two lists is cut at this length of JSON. */
const MAX_LIST_CHARS = 16_000;

export function describeResultUses(
  context: RuleContext,
  input: AnalysisInput,
  locate: Locate,
): ScriptAnalysis | undefined {
  // The trace is an analysis of its own, so that its extra values cannot change what the rules report.
  const needsTrace = context.usages.toolCalls.some(({ tool }) => hasUntypedResult(tool));
  const fieldReads = needsTrace ? limit(listFieldReads(analyse({ ...input, tracesResults: true }), locate)) : [];
  const nullableUses = limit(listNullableUses(context, locate));
  return fieldReads.length + nullableUses.length > 0
    ? { version: ANALYSIS_VERSION, fieldReads, nullableUses }
    : undefined;
}

/** Takes entries until they fill `MAX_LIST_CHARS`, and leaves out repeats. */
function limit<T>(entries: Iterable<T>): T[] {
  const kept = new Map<string, T>();
  let chars = 0;
  for (const entry of entries) {
    const text = JSON.stringify(entry);
    if (!kept.has(text)) chars += text.length;
    if (chars > MAX_LIST_CHARS) break;
    kept.set(text, entry);
  }
  return [...kept.values()];
}

function* listNullableUses(context: RuleContext, locate: Locate): Generator<NullableUse> {
  for (const { node, values, outcome, property, input } of findNullableUses(context)) {
    // NaN fails far from its cause, so only a value that the script never tests is blamed for it.
    const isArithmetic = outcome === 'number' && !values.some((value) => context.usages.testedValues.has(value));
    if (outcome !== 'throws' && !input && !isArithmetic) continue;
    const locations = new Set(values.flatMap((value) => context.getResultLocations().get(value) ?? []));
    const code = input?.call.node ?? (ts.isForOfStatement(node.parent) ? node : node.parent);
    yield {
      sources: [...locations].map(({ path }) => path),
      firstLine: locate(code.getStart()).line,
      lastLine: locate(code.end).line,
      ...(property !== undefined && { property }),
      ...(isArithmetic && { isArithmetic }),
      ...(input && { input: { tool: input.call.tool.name, path: formatPath('input', input.path) } }),
    };
  }
}
