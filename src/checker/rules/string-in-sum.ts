// Reports a string that is added into a number, as in `let total = 0; total += policy.premiumText`.
// A number followed by a string is also how scripts write `5kg`, so the result must be summed again or used as a number.
import type * as TS from 'typescript';
import { contains, findRootVariable, getMethodName, getOperator, getOutermostWrapper, unwrap } from '../ast.js';
import { isNumberOrSum } from '../dataflow/operators.js';
import type { Addition } from '../dataflow/usages.js';
import { getLiteral, isPrimitive, unionMap, type Value, type Values, withoutNullish } from '../dataflow/values.js';
import { ts } from '../toolchain.js';
import type { RuleContext } from './helpers/context.js';
import { printDeclarations, quoteCode } from './helpers/format.js';
import { listGuards } from './helpers/guards.js';
import { isFromTool, isScriptLiteral } from './helpers/origins.js';
import { collectReports, errorIf, type Report, type Rule } from './helpers/rule.js';
import { hasOperator } from './helpers/use-patterns.js';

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
    collectReports(context.usages.additions, (addition) => {
      const left = { node: addition.node.left, values: withoutNullish(addition.left) };
      const right = { node: addition.node.right, values: withoutNullish(addition.right) };
      return checkAddition(context, addition, left, right) ?? checkAddition(context, addition, right, left);
    }),
};

function checkAddition(context: RuleContext, { node }: Addition, sum: Side, text: Side): Report | undefined {
  const isNumeric = sum.values.some(({ kind }) => kind === 'number') && sum.values.every(isNumberOrSum);
  // The analysis does not narrow types, so a `typeof` may keep the string away from here.
  if (!isNumeric || !isText(text) || isAfterTypeTest(node)) return undefined;

  // In `total + fee + text + tax`, the total is the first term, and it receives the result of the last addition.
  const whole = expandSum(node);
  const isResult = (value: Value) =>
    isPrimitive(value) &&
    value.additionNode !== undefined &&
    contains(whole, value.additionNode) &&
    contains(value.additionNode, node);
  const total = findFirstTerm(context, sum);
  const isRunningTotal = total.values.some(isResult);
  const isUsedAsNumber = () =>
    context.usages.operands.some(({ expected, values }) => expected === 'number' && values.some(isResult));
  const isOnlyTerm = total.values.every((value) => isResult(value) || getLiteral(value) === 0);
  if (isRunningTotal ? !isOnlyTerm && !isRepeated(context, whole, total) : !isUsedAsNumber()) return undefined;
  return {
    node: text.node,
    severity: errorIf(isRunningTotal && !context.isCastToAny(text.node)),
    message: messages.joinsText(quoteCode(text.node)),
    declaration: printDeclarations(text.values),
    cause: { nodes: [text.node], values: text.values },
  };
}

function expandSum(node: TS.Node): TS.Node {
  const { parent } = getOutermostWrapper(node);
  return hasOperator(parent, '+', '+=') ? expandSum(parent) : node;
}

function findFirstTerm(context: RuleContext, side: Side): Side {
  const node = unwrap(side.node);
  if (!ts.isBinaryExpression(node) || !hasOperator(node, '+')) return side;
  const values = unionMap(context.usages.additions, (addition) => (addition.node === node ? addition.left : []));
  return findFirstTerm(context, { node: node.left, values: withoutNullish(values) });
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

/** Whether a loop adds to one total again and again. Otherwise, the string may be a unit after a finished sum. */
function isRepeated(context: RuleContext, sum: TS.Node, total: Side): boolean {
  const name = findRootVariable(total.node);
  const declaration = context.findDeclaration(name);
  const loop = ts.findAncestor(sum, (outer) => ts.isIterationStatement(outer, false) || ts.isFunctionLike(outer));
  if (!loop || !name || !declaration) return false;
  if (ts.isParameter(declaration)) return declaration.parent === loop && getMethodName(loop.parent) === 'reduce';
  if (ts.isFunctionLike(loop) && !/^(forEach|map)$/.test(getMethodName(loop.parent) ?? '')) return false;
  // With `totals[key]`, each turn of the loop may reach another total.
  const hasComputedKey = total.node.getText().includes('[');
  const isReset = context.findAssignments(name).some((other) => other !== sum.parent && getOperator(other) === '=');
  return !contains(loop, declaration) && !isReset && !hasComputedKey;
}
