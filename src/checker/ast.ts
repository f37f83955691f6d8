// Parses TypeScript, and provides helpers for inspecting the syntax tree.
import type * as TS from 'typescript';
import { ts } from './toolchain.js';

export type Access = TS.PropertyAccessExpression | TS.ElementAccessExpression;
export type FunctionValue = TS.FunctionDeclaration | TS.FunctionExpression | TS.ArrowFunction;

/** Parses text as a module, so that `await` is a keyword and no declaration becomes global. */
export function parse(text: string, fileName = 'script.ts'): TS.SourceFile {
  const options: TS.CreateSourceFileOptions = {
    languageVersion: ts.ScriptTarget.ESNext,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    setExternalModuleIndicator: (file) => Object.assign(file, { externalModuleIndicator: true }),
  };
  return ts.createSourceFile(fileName, text, options, true);
}

/** Lists `root` and its descendants, parents first, leaving out types. `shouldEnter` can skip a node's children. */
export function collectNodes(root: TS.Node, shouldEnter: (node: TS.Node) => boolean = () => true): TS.Node[] {
  const nodes: TS.Node[] = [];
  const visit = (node: TS.Node): void => {
    if (isTypeOnly(node)) return;
    nodes.push(node);
    if (shouldEnter(node)) ts.forEachChild(node, visit);
  };
  visit(root);
  return nodes;
}

/** Whether a node is erased before the script runs. */
export function isTypeOnly(node: TS.Node): boolean {
  if (ts.isHeritageClause(node)) return node.token === ts.SyntaxKind.ImplementsKeyword;
  if (ts.isTypeNode(node)) return !ts.isExpressionWithTypeArguments(node);
  if (ts.isImportDeclaration(node)) {
    const clause = node.importClause;
    const named = clause && !clause.name && clause.namedBindings;
    if (named && ts.isNamedImports(named) && named.elements.every(ts.isTypeOnlyImportDeclaration)) return true;
    return clause?.phaseModifier === ts.SyntaxKind.TypeKeyword;
  }
  if (ts.isExportDeclaration(node) || ts.isImportEqualsDeclaration(node)) return node.isTypeOnly;
  return (
    ts.isInterfaceDeclaration(node) ||
    ts.isTypeAliasDeclaration(node) ||
    ts.isTypeParameterDeclaration(node) ||
    ts.isIndexSignatureDeclaration(node) ||
    findModifier(node, ts.SyntaxKind.DeclareKeyword) !== undefined
  );
}

export function findModifier(node: TS.Node, kind: TS.ModifierSyntaxKind): TS.Modifier | undefined {
  return ts.canHaveModifiers(node) ? ts.getModifiers(node)?.find((modifier) => modifier.kind === kind) : undefined;
}

function isWrapper(node: TS.Node): node is TS.Expression & { expression: TS.Expression } {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node)
  );
}

/** Returns an expression without the parentheses and type assertions around it. */
export function unwrap(node: TS.Expression): TS.Expression {
  return isWrapper(node) ? unwrap(node.expression) : node;
}

/** The reverse of `unwrap`: returns the outermost parentheses or type assertion around a node, or else the node. */
export function getOutermostWrapper(node: TS.Node): TS.Node {
  return isWrapper(node.parent) ? getOutermostWrapper(node.parent) : node;
}

export function isFunctionValue(node: TS.Node): node is FunctionValue {
  return ts.isFunctionDeclaration(node) || ts.isFunctionExpression(node) || ts.isArrowFunction(node);
}

export function isAccess(node: TS.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

/** Returns `a` when given `a.b[c].d`. */
export function findRootVariable(expression: TS.Expression): TS.Identifier | undefined {
  const node = unwrap(expression);
  if (isAccess(node)) return findRootVariable(node.expression);
  return ts.isIdentifier(node) ? node : undefined;
}

/** Returns the name of the method that a node calls, if it is a call such as `a.b()`. */
export function getMethodName(node: TS.Node): string | undefined {
  return ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression)
    ? node.expression.name.text
    : undefined;
}

/** Returns the function that directly holds a node. The whole script is in one function. */
export const findEnclosingFunction = (node: TS.Node) => ts.findAncestor(node.parent, ts.isFunctionLike);

/** Like `collectNodes`, but leaves out the code of nested functions. */
export const collectOwnNodes = (root: TS.Node) => collectNodes(root, (node) => !ts.isFunctionLike(node));

export function isAssignment(node: TS.Node): node is TS.BinaryExpression {
  if (!ts.isBinaryExpression(node)) return false;
  const { kind } = node.operatorToken;
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

/** Whether a node is the use of a variable, and not a declaration, a property's name or a label. */
export function isReference(node: TS.Node): node is TS.Identifier {
  if (!ts.isIdentifier(node)) return false;
  if (ts.isShorthandPropertyAssignment(node.parent)) return true;
  const { name, propertyName, label } = node.parent as { name?: TS.Node; propertyName?: TS.Node; label?: TS.Node };
  return node !== name && node !== propertyName && node !== label;
}

export function contains(outer: TS.Node, inner: TS.Node): boolean {
  return outer.pos <= inner.pos && inner.end <= outer.end;
}

/** Lists the variables, parameters and functions that the script declares, in any scope. */
export function listDeclaredNames(file: TS.SourceFile): string[] {
  return collectNodes(file).flatMap((node) => {
    const isDeclaration =
      ts.isVariableDeclaration(node) ||
      ts.isParameter(node) ||
      ts.isBindingElement(node) ||
      ts.isFunctionDeclaration(node);
    return isDeclaration && node.name && ts.isIdentifier(node.name) ? node.name.text : [];
  });
}

/** Whether an expression is cast to `any`, `unknown` or `never`, the usual ways to silence a type error. */
export function isAnyCast(node: TS.Expression): boolean {
  if (!isWrapper(node)) return false;
  const { AnyKeyword, UnknownKeyword, NeverKeyword } = ts.SyntaxKind;
  const isCast = ts.isAssertionExpression(node) && [AnyKeyword, UnknownKeyword, NeverKeyword].includes(node.type.kind);
  return isCast || isAnyCast(node.expression);
}

/** Returns the operator of a binary expression as it is written, or `undefined` for any other node. */
export function getOperator(node: TS.Node): string | undefined {
  return ts.isBinaryExpression(node) ? ts.tokenToString(node.operatorToken.kind) : undefined;
}
