// Interprets statements. A loop's body is visited once in each pass, and the repeated passes stand for its iterations.
import type * as TS from 'typescript';
import { collectNodes, isTypeOnly } from '../ast.js';
import { ts } from '../toolchain.js';
import type { Analysis } from './analysis.js';
import { assign } from './assignments.js';
import { evaluate, evaluateCondition, evaluateOperand } from './expressions.js';
import { Frame } from './frame.js';
import { defineClass } from './functions.js';
import { evaluatePropertyName, getSingleName, iterate } from './objects.js';
import { BOOLEAN, evaluateEquality, NUMBER, STRING, UNDEFINED, UNKNOWN, type Values } from './values.js';

/** Interprets a statement. Returns whether the next statement may be reached. */
export function execute(analysis: Analysis, node: TS.Node): boolean {
  if (isTypeOnly(node)) return true;
  if (ts.isBlock(node) || ts.isModuleBlock(node))
    return node.statements.every((statement) => execute(analysis, statement));
  if (ts.isIfStatement(node)) {
    const { mayBeTrue, mayBeFalse } = evaluateCondition(analysis, node.expression);
    const afterThen = mayBeTrue && execute(analysis, node.thenStatement);
    const afterElse = mayBeFalse && (!node.elseStatement || execute(analysis, node.elseStatement));
    return afterThen || afterElse;
  }
  if (ts.isTryStatement(node)) return executeTry(analysis, node);
  if (ts.isReturnStatement(node)) {
    const returned = node.expression ? evaluate(analysis, node.expression) : [UNDEFINED];
    analysis.heap.add(analysis.frame.functionFrame.returned, returned);
    return false;
  }
  // A thrown value is not tracked to its `catch`, so it escapes.
  if (ts.isThrowStatement(node)) analysis.heap.escape(evaluate(analysis, node.expression));
  if (ts.isThrowStatement(node) || ts.isBreakOrContinueStatement(node)) return false;

  if (ts.isExpressionStatement(node)) evaluate(analysis, node.expression);
  else if (ts.isVariableStatement(node)) executeDeclarations(analysis, node.declarationList);
  else if (ts.isForOfStatement(node)) executeForOf(analysis, node);
  else if (ts.isIterationStatement(node, false)) executeLoop(analysis, node);
  else if (ts.isSwitchStatement(node)) executeSwitch(analysis, node);
  else if (ts.isLabeledStatement(node)) execute(analysis, node.statement);
  else if (ts.isClassDeclaration(node) && node.name) analysis.writeVariable(node.name, defineClass(analysis, node));
  else if (ts.isEnumDeclaration(node)) executeEnum(analysis, node);
  else if (ts.isModuleDeclaration(node) && ts.isIdentifier(node.name) && analysis.findSymbol(node.name)) {
    analysis.writeVariable(node.name, [UNKNOWN]);
  }
  return true;
}

function executeDeclarations(analysis: Analysis, { declarations }: TS.VariableDeclarationList): void {
  for (const { name, initializer } of declarations) {
    assign(analysis, name, initializer ? evaluate(analysis, initializer) : [UNDEFINED], initializer);
  }
}

function executeTry(analysis: Analysis, { tryBlock, catchClause, finallyBlock }: TS.TryStatement): boolean {
  let mayContinue = execute(analysis, tryBlock);
  if (catchClause) {
    // The catch clause may or may not run.
    analysis.branch(BOOLEAN);
    if (catchClause.variableDeclaration) assign(analysis, catchClause.variableDeclaration.name, [UNKNOWN]);
    mayContinue = execute(analysis, catchClause.block) || mayContinue;
  }
  return (!finallyBlock || execute(analysis, finallyBlock)) && mayContinue;
}

function executeIteration(analysis: Analysis, { initializer, statement }: TS.ForInOrOfStatement, values: Values): void {
  const target = ts.isVariableDeclarationList(initializer) ? initializer.declarations[0]?.name : initializer;
  if (target) assign(analysis, target, values);
  execute(analysis, statement);
}

function executeForOf(analysis: Analysis, node: TS.ForOfStatement): void {
  const iterables = evaluateOperand(analysis, node.expression, 'iterable');
  const runIteration = (values: Values) =>
    executeIteration(analysis, node, node.awaitModifier ? analysis.heap.unwrapPromises(values) : values);
  const elements = analysis.findElementsToUnroll(iterables);
  if (!elements) {
    runIteration(iterate(analysis, node, iterables));
    return;
  }
  const exitsLoop = (inner: TS.Node) => ts.isBreakStatement(inner) || ts.isReturnStatement(inner);
  const mayExitEarly = collectNodes(node.statement, (inner) => !ts.isFunctionLike(inner)).some(exitsLoop);
  for (const [index, element] of elements.entries()) {
    const createFrame = () => new Frame(node, analysis.frame);
    analysis.runInFrame(node, index, createFrame, () => {
      // A loop with an early exit may be trying candidates in turn, so not every element has to work.
      if (mayExitEarly) analysis.branch(BOOLEAN);
      runIteration([...element]);
    });
  }
}

function executeLoop(analysis: Analysis, node: TS.IterationStatement): void {
  if (ts.isForInStatement(node)) {
    evaluateOperand(analysis, node.expression, 'awaited');
    executeIteration(analysis, node, [STRING]);
  } else if (ts.isForStatement(node)) {
    const { initializer, condition, incrementor } = node;
    if (initializer && ts.isVariableDeclarationList(initializer)) executeDeclarations(analysis, initializer);
    else if (initializer) evaluate(analysis, initializer);
    if (condition && !evaluateCondition(analysis, condition).mayBeTrue) return;
    execute(analysis, node.statement);
    if (incrementor) evaluate(analysis, incrementor);
  } else if (ts.isWhileStatement(node)) {
    if (evaluateCondition(analysis, node.expression).mayBeTrue) execute(analysis, node.statement);
  } else if (ts.isDoStatement(node)) {
    execute(analysis, node.statement);
    evaluateCondition(analysis, node.expression);
  }
}

function executeSwitch(analysis: Analysis, { expression, caseBlock: { clauses } }: TS.SwitchStatement): void {
  const left = analysis.recordTest(evaluate(analysis, expression));
  const matches = clauses.map((node) => {
    if (ts.isDefaultClause(node)) return undefined;
    const right = evaluate(analysis, node.expression);
    analysis.usages.comparisons.push({ node, left, right, isStrict: true });
    return analysis.branch(evaluateEquality(left, right, true));
  });
  const mayMatchNone = matches.every((match) => match?.mayBeFalse ?? true);
  // A clause is reached if it may match, or if the clause before it falls through.
  let isReached = false;
  for (const [index, { statements }] of clauses.entries()) {
    if (isReached || (matches[index]?.mayBeTrue ?? mayMatchNone))
      isReached = statements.every((statement) => execute(analysis, statement));
  }
}

function executeEnum(analysis: Analysis, node: TS.EnumDeclaration): void {
  const object = analysis.allocate(node, 'object');
  for (const { name, initializer } of node.members) {
    const isString = initializer && ts.isStringLiteralLike(initializer);
    // Any other member is a number, which the enum also maps back to the member's name.
    if (!isString) analysis.heap.markOpen(object);
    const key = getSingleName(evaluatePropertyName(analysis, name)) ?? '';
    analysis.heap.define(object, key, isString ? evaluate(analysis, initializer) : [NUMBER]);
  }
  analysis.writeVariable(node.name, [object]);
}
