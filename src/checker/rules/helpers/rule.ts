// Defines a rule, and the reports that it returns.
import type * as TS from 'typescript';
import type { Values } from '../../dataflow/values.js';
import type { Finding } from '../../diagnostics.js';
import type { InputMismatch } from '../events/input-mismatches.js';
import type { InvalidOperand } from '../events/invalid-operands.js';
import type { MissingProperty } from '../events/missing-properties.js';
import type { ToolComparison } from '../events/tool-comparisons.js';
import type { RuleContext } from './context.js';

/** A rule produces the diagnostics of one code. It implements the handlers that it needs. */
export interface Rule {
  code: string;
  /** Runs once for each script, for a rule that reads `context.usages` itself. */
  onScript?(context: RuleContext): Report[];
  onMissingProperty?(read: MissingProperty, context: RuleContext): Report[];
  onInputMismatch?(mismatch: InputMismatch, context: RuleContext): Report[];
  onToolComparison?(comparison: ToolComparison, context: RuleContext): Report[];
  onInvalidOperand?(operand: InvalidOperand, context: RuleContext): Report[];
}

export interface Report extends Pick<Finding, 'severity' | 'message' | 'declaration'> {
  /** The diagnostic points at the start of this node. */
  node: TS.Node;
  /** The value that is wrong. If it came in through a helper's parameter, the diagnostic points at the caller. */
  cause?: Cause | undefined;
}

export interface Cause {
  /** The expressions or patterns that may hold the value. */
  nodes: readonly TS.Node[];
  values: Values;
}

export type Severity = Report['severity'];

/** An error blocks the script, so only a certain mistake is an error. */
export const errorIf = (isCertain: boolean): Severity => (isCertain ? 'error' : 'warning');

/** More reports than this would not be shown, and each one may cost a search of the script. */
const MAX_REPORTS = 20;

/** Checks one item after another, until there are enough reports. */
export function collectReports<T>(items: Iterable<T>, check: (item: T) => Report | undefined): Report[] {
  const reports: Report[] = [];
  for (const item of items) {
    const report = check(item);
    if (report && reports.push(report) === MAX_REPORTS) break;
  }
  return reports;
}
