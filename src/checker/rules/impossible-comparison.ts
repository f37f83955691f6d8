// Reports a comparison of a tool's value with something that it can never equal, such as a misspelt enum member.
import type * as TS from 'typescript';
import { findClosest } from '../../util/suggest.js';
import { contains, getOutermostWrapper } from '../ast.js';
import { areEqual, getLiteral, isPrimitive, unionMap, type Value } from '../dataflow/values.js';
import { ts } from '../toolchain.js';
import type { ToolComparison } from './events/tool-comparisons.js';
import { describeKind, describeKinds, formatList, formatLiteral, printDeclarations } from './helpers/format.js';
import { isScriptLiteral } from './helpers/origins.js';
import { errorIf, type Rule } from './helpers/rule.js';
import { suggestName } from './helpers/suggestions.js';
import { hasOperator } from './helpers/use-patterns.js';

const messages = {
  neverMatches: (compared: string, actual: string) => `This never matches ${compared}: the tool's value is ${actual}.`,
  awaitFirst: ' Await it first.',
};

export const impossibleComparison: Rule = {
  code: 'impossible_comparison',
  onToolComparison({ node, isStrict, toolSide, otherSide, findRelated }) {
    const mayMatch = (value: Value) => toolSide.some((toolValue) => areEqual(toolValue, value, isStrict) !== false);
    // If the other side has only literals, each one must be able to match. Otherwise one possible match is enough,
    // because a variable may start with a placeholder that a tool's value replaces.
    const impossible = otherSide.filter((value) => !mayMatch(value));
    if (impossible.length === 0 || (otherSide.some(mayMatch) && !otherSide.every(isScriptLiteral))) return [];

    const listMatches = (comparisons: ToolComparison[]) =>
      unionMap(comparisons, (comparison) => comparison.otherSide)
        .filter(mayMatch)
        .map(getLiteral);
    const related = findRelated();
    const matchesInScript = listMatches(related);
    const matchesInBranch = listMatches(related.filter((other) => findBranch(other.node) === findBranch(node)));
    const members = [...new Set(toolSide.map(getLiteral))];
    const isEnum = !members.includes(undefined) && toolSide[0]?.kind !== 'boolean';
    const handlesEveryMember = isEnum && members.every((member) => matchesInScript.includes(member));
    const actual = isEnum ? `one of ${formatList(members)}` : describeKinds(toolSide);

    return impossible.map((value) => {
      const literal = getLiteral(value);
      const closest = isEnum && typeof literal === 'string' ? findClosest(literal, members.map(String)) : undefined;
      // An extra alternative beside a real one is harmless, unless it is a typo for a member that the branch lacks.
      const isExtra = matchesInBranch.length > 0 && (closest === undefined || matchesInBranch.includes(closest));
      const isHarmless = isExtra || handlesEveryMember || literal === '';
      const compared = literal === undefined ? describeKind(value) : formatLiteral(literal);
      const hint = toolSide[0]?.kind === 'promise' ? messages.awaitFirst : suggestName(closest);
      const literalNode = isPrimitive(value) ? value.literalNode : undefined;
      return {
        node: literalNode && contains(node, literalNode) ? literalNode : node,
        severity: errorIf(!isHarmless),
        message: messages.neverMatches(compared, actual) + hint,
        declaration: printDeclarations(toolSide),
        cause: ts.isBinaryExpression(node) ? { nodes: [node.left, node.right], values: [value] } : undefined,
      };
    });
  },
};

/** Returns the same node for comparisons that lead to the same code: parts of one condition, or cases with one body. */
function findBranch(node: TS.Node): TS.Node {
  if (ts.isCaseClause(node)) {
    return node.parent.clauses.find((clause) => clause.pos >= node.pos && clause.statements[0]) ?? node;
  }
  const { parent } = getOutermostWrapper(node);
  return hasOperator(parent, '&&', '||') ? findBranch(parent) : node;
}
