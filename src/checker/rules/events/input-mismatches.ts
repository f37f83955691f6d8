// Finds the tool calls whose input cannot match the tool's declaration.
import type * as TS from 'typescript';
import type { ToolCall } from '../../dataflow/usages.js';
import { AbstractObject } from '../../dataflow/values.js';
import { printDeclaration } from '../../declared-types.js';
import { ts } from '../../toolchain.js';
import type { RuleContext } from '../helpers/context.js';
import { formatInputPath, formatTool } from '../helpers/format.js';
import { groupBy } from '../helpers/group-by.js';
import { errorIf, type Report } from '../helpers/rule.js';
import { InputMatcher, type Mismatch } from './input-matcher.js';

export type InputMismatch = Mismatch & {
  /** The tool's name, formatted for a message. */
  tool: string;
  /** All of the report except its message. */
  report: Omit<Report, 'message'>;
};

export function findInputMismatches(context: RuleContext): InputMismatch[] {
  return [...groupBy(context.usages.toolCalls, ({ node }) => node).values()].flatMap((callsOfNode) => {
    const results = callsOfNode.map((call) => ({ call, mismatches: matchInput(context, call) }));
    const failsForEveryCaller = results.every(({ mismatches }) => mismatches.some(({ isCertain }) => isCertain));

    return results.flatMap(({ call, mismatches }) => {
      const mayBlock = (failsForEveryCaller || call.isUnconditional) && !isCalleeCastToAny(context, call.node);
      // An object that is passed on whole may have many extra fields, so only the first uncertain mismatch is kept.
      const firstUncertain = mismatches.find(({ isCertain }) => !isCertain);
      return mismatches
        .filter((mismatch) => mismatch.isCertain || mismatch === firstUncertain)
        .map((mismatch) => ({
          ...mismatch,
          tool: formatTool(call.tool),
          report: {
            node: mismatch.node ?? call.argument ?? call.node,
            severity: errorIf(mismatch.isCertain && mayBlock),
            declaration: printDeclaration(mismatch.declared),
            cause: mismatch.node && { nodes: [mismatch.node], values: mismatch.values },
          },
        }));
    });
  });
}

/** Returns the start of a message about a wrong value: "The input of 'tool' needs 'id' to be a number". */
export function describeRequirement({ tool, path }: InputMismatch, expected: string): string {
  const verb = path.length > 0 ? `needs ${formatInputPath(path)} to be` : 'must be';
  return `The input of ${tool} ${verb} ${expected}`;
}

function isCalleeCastToAny(context: RuleContext, call: TS.Node): boolean {
  return ts.isCallExpression(call) && context.isCastToAny(call.expression);
}

function matchInput(context: RuleContext, { tool, input, argument, time }: ToolCall): Mismatch[] {
  const typeRef = tool.type?.call?.input;
  if (!typeRef) return [];
  // A call without an argument sends an empty object.
  const isOmitted = input.length > 0 && input.every(({ kind }) => kind === 'undefined');
  const values = isOmitted ? [new AbstractObject('object')] : input;
  return new InputMatcher(context, time).match(values, { typeRef, path: [], expression: argument });
}
