// Reports a nullable or optional field of a tool's result that the script uses, and never tests. It is only a warning,
// because the script's author may know that the field is set. One test anywhere in the script counts for every use.
import type * as TS from 'typescript';
import { formatSteps } from '../../compile/protocol.js';
import type { Value } from '../dataflow/values.js';
import { ts } from '../toolchain.js';
import { findNullableUses, type NullableUse } from './events/nullable-uses.js';
import { formatInputPath, formatTool, printDeclarations, quoteCode } from './helpers/format.js';
import type { Report, Rule } from './helpers/rule.js';
import { isOnlyLoggedOrThrown } from './helpers/use-patterns.js';

const messages = {
  mayBeMissing: (code: string, kinds: string) => `${code} may be ${kinds}`,
  source: (field: string, tool: string) => ` (it is \`${field}\` in the result of ${tool})`,
  advice: ' Test it first, or give it a default.',
};

function describeOutcome({ outcome, input, values }: NullableUse): string {
  if (input) return `${formatTool(input.call.tool)} would then refuse ${formatInputPath(input.path)}`;
  if (outcome === 'text') return `the text would then say "${values[0]?.kind}"`;
  if (outcome === 'date') return 'the date would then be wrong';
  return outcome === 'number' ? 'the result would then be NaN' : 'the script would then throw';
}

export const uncheckedNull: Rule = {
  code: 'unchecked_null',
  onScript(context) {
    const reports: Report[] = [];
    // Each field is reported once.
    const handled = new Set<Value>(context.usages.testedValues);
    for (const use of findNullableUses(context)) {
      const { node, outcome } = use;
      const values = use.values.filter((value) => !handled.has(value));
      const isHarmless = outcome === 'text' && isOnlyLoggedOrThrown(context, node);
      // A field that the script never names has no location. It is then only one of the values under a computed key.
      const [location] = values.flatMap((value) => context.getResultLocations().get(value) ?? []);
      if (!location || isHarmless || isAssertedPresent(node)) continue;
      for (const value of values) handled.add(value);

      const field = formatSteps(location.path.steps);
      const source = field && messages.source(field, formatTool(location.tool));
      const problem = messages.mayBeMissing(quoteCode(node), [...new Set(values.map(({ kind }) => kind))].join(' or '));
      const message = `${problem}${source}, and ${describeOutcome(use)}.${messages.advice}`;
      reports.push({
        node,
        severity: 'warning',
        message,
        declaration: printDeclarations(values),
        cause: { nodes: [node], values },
      });
    }
    return reports;
  },
};

/** With `value!`, the script says that it knows better. */
const isAssertedPresent = (node: TS.Node) => ts.isNonNullExpression(node);
