// Turns what the analysis recorded into events, and passes each event to every rule that handles it.
import type * as TS from 'typescript';
import { findInputMismatches } from './rules/events/input-mismatches.js';
import { findInvalidOperands } from './rules/events/invalid-operands.js';
import { findMissingProperties } from './rules/events/missing-properties.js';
import { findToolComparisons } from './rules/events/tool-comparisons.js';
import { findCallerArguments } from './rules/helpers/callers.js';
import type { RuleContext } from './rules/helpers/context.js';
import type { Report, Rule } from './rules/helpers/rule.js';
import { RULES } from './rules/index.js';

export interface CodedReport extends Report {
  code: string;
  /** If `node` is an argument that a helper misuses, this is the code in that helper. */
  useNode?: TS.Node;
}

/** Runs every rule. Reports that have the same severity and position reach the model in the order returned here. */
export function runRules(context: RuleContext): CodedReport[] {
  const script = emit((rule) => rule.onScript?.(context));
  const properties = findMissingProperties(context).flatMap((read) =>
    emit((rule) => rule.onMissingProperty?.(read, context)),
  );
  const inputs = findInputMismatches(context).flatMap((mismatch) =>
    emit((rule) => rule.onInputMismatch?.(mismatch, context)),
  );
  const comparisons = findToolComparisons(context).flatMap((comparison) =>
    emit((rule) => rule.onToolComparison?.(comparison, context)),
  );
  const operands = findInvalidOperands(context).flatMap((operand) =>
    emit((rule) => rule.onInvalidOperand?.(operand, context)),
  );

  // An input that is undefined because it reads a missing property needs no second error.
  // A missing property is reported at its key, so the whole read is that node's parent.
  const failedReads = new Set(properties.filter(({ severity }) => severity === 'error').map(({ node }) => node.parent));
  const moveAll = (reports: CodedReport[]) => reports.flatMap((report) => moveToCallers(context, report));
  return [
    ...moveAll([...script, ...properties]),
    ...moveAll(inputs).filter(({ node }) => !failedReads.has(node)),
    ...moveAll([...comparisons, ...operands]),
  ];
}

/** If the wrong value came in through a helper's parameter, returns a report for each caller that gave it. */
function moveToCallers(context: RuleContext, report: CodedReport): CodedReport[] {
  const callers = report.cause ? findCallerArguments(context, report.cause) : [];
  return callers.length > 0 ? callers.map((node) => ({ ...report, node, useNode: report.node })) : [report];
}

function emit(callHandler: (rule: Rule) => Report[] | undefined): CodedReport[] {
  return RULES.flatMap((rule) => callHandler(rule)?.map((report) => ({ ...report, code: rule.code })) ?? []);
}
