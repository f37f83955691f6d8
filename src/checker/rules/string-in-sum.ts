// Reports a string that is added into a number, as in `let total = 0; total += policy.premiumText`.
// A number followed by a string is also how scripts write `5kg`, so the result must be summed again or used as a number.
import type * as TS from 'typescript';
import { contains, findRootVariable, getMethodName, getOperator, unwrap } from '../ast.js';
import { isNumberOrSum } from '../dataflow/operators.js';
import type { Addition } from '../dataflow/usages.js';
import { getLiteral, isPrimitive, type Value, type Values, withoutNullish } from '../dataflow/values.js';
import { ts } from '../toolchain.js';
import type { RuleContext } from './helpers/context.js';
import { printDeclarations, quoteCode } from './helpers/format.js';
import { listGuards } from './helpers/guards.js';
import { isFromTool, isScriptLiteral } from './helpers/origins.js';
import { errorIf, type Report, type Rule } from './helpers/rule.js';

const messages = {
  joinsText: (code: string) =>
    `${code} is a string, so adding it to a number joins them as text. Convert it first, with Number() or parseFloat().`,
};

/** The methods with which a script tidies a number's text, and after which it may forget to convert it. */
const TEXT_METHODS = /^(replace|replaceAll|trim|toFixed)$/;

interface Side {
  node: TS.Expression;
  values: Values;
}

export const stringInSum: Rule = {
  code: 'string_in_sum',
  onScript: (context) =>
    context.usages.additions.flatMap((addition) => {
      const left = { node: addition.node.left, values: withoutNullish(addition.left) };
      const right = { node: addition.node.right, values: withoutNullish(addition.right) };
      return checkAddition(context, addition, left, right) ?? checkAddition(context, addition, right, left) ?? [];
    }),
};

function checkAddition(context: RuleContext, { node }: Addition, sum: Side, text: Side): Report | undefined {
  if (!sum.values.some(({ kind }) => kind === 'number') || !sum.values.every(isNumberOrSum) || !isText(text)) {
    return undefined;
  }
  const isResult = (value: Value) => isPrimitive(value) && value.additionNode === node;
  const isRunningTotal = sum.values.some(isResult) && sum.values.some((value) => getLiteral(value) === 0);
  const isUsedAsNumber = () =>
    context.usages.operands.some(({ expected, values }) => expected === 'number' && values.some(isResult));
  // The analysis does not narrow types, so a `typeof` may keep the string away from here.
  if (!(isRunningTotal || isUsedAsNumber()) || isAfterTypeTest(node)) return undefined;

  const isOnlyTerm = sum.values.every((value) => isResult(value) || getLiteral(value) === 0);
  if (isRunningTotal && !isOnlyTerm && !isRepeated(context, node, sum)) return undefined;
  return {
    node: text.node,
    severity: errorIf(isRunningTotal && !context.isCastToAny(text.node)),
    message: messages.joinsText(quoteCode(text.node)),
    declaration: printDeclarations(text.values),
    cause: { nodes: [text.node], values: text.values },
  };
}

/** Whether an operand is a string from a tool, perhaps tidied, and perhaps with a default. */
function isText({ node, values }: Side): boolean {
  const data = values.filter((value) => !isScriptLiteral(value));
  if (data.length === 0 || data.some(({ kind }) => kind !== 'string')) return false;
  return data.every(isFromTool) || TEXT_METHODS.test(getMethodName(unwrap(node)) ?? '');
}

function isAfterTypeTest(node: TS.Node): boolean {
  return listGuards(node).some(({ condition }) => /\btypeof\b|\bNumber\.is/.test(condition.getText()));
}

/** Whether the string is added again and again to one variable, and is not a unit that ends up after a finished sum. */
function isRepeated(context: RuleContext, node: TS.BinaryExpression, sum: Side): boolean {
  const name = findRootVariable(sum.node);
  const declaration = context.findDeclaration(name);
  const loop = ts.findAncestor(node, (outer) => ts.isIterationStatement(outer, false) || ts.isFunctionLike(outer));
  if (!loop || !name || !declaration) return false;
  const isReset = context.findAssignments(name).some((other) => other !== node.parent && getOperator(other) === '=');
  return !contains(loop, declaration) && !isReset;
}
