// Resolves a name to the declaration that is in scope, from the syntax alone.
import type * as TS from 'typescript';
import { ts } from './toolchain.js';

export type FindDeclaration = (name: TS.Identifier) => TS.Node | undefined;

/** Returns a function that finds a name's declaration. It finds none for a global. */
export function indexDeclarations(nodes: readonly TS.Node[]): FindDeclaration {
  const scopes = new Map<TS.Node, Map<string, TS.Node>>();
  for (const node of nodes) {
    const scope = findScope(node);
    const name = scope && (node as TS.NamedDeclaration).name;
    if (name && ts.isIdentifier(name)) scopes.set(scope, (scopes.get(scope) ?? new Map()).set(name.text, node));
  }
  return (name) => {
    const scope = ts.findAncestor(name, (ancestor) => scopes.get(ancestor)?.has(name.text) ?? false);
    return scope && scopes.get(scope)?.get(name.text);
  };
}

export function isConstant(node: TS.Node): node is TS.VariableDeclaration | TS.BindingElement {
  return isVariable(node) && (ts.getCombinedNodeFlags(node) & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Const;
}

const isVariable = (node: TS.Node) => ts.isVariableDeclaration(node) || ts.isBindingElement(node);

/** Returns the node within which a declaration's name is visible, or `undefined` if the node declares nothing. */
function findScope(node: TS.Node): TS.Node | undefined {
  if (ts.isFunctionExpression(node) || ts.isClassExpression(node)) return node;
  if (ts.isBindingElement(node)) return findScope(ts.walkUpBindingElementsAndPatterns(node));
  if (ts.isParameter(node) || (ts.isVariableDeclaration(node) && ts.isCatchClause(node.parent))) return node.parent;
  if (ts.isVariableDeclaration(node)) {
    const isBlockScoped = (ts.getCombinedNodeFlags(node) & ts.NodeFlags.BlockScoped) !== 0;
    return ts.findAncestor(node, isBlockScoped ? isBlockScope : isFunctionScope);
  }
  const isNamed =
    ts.isFunctionDeclaration(node) ||
    ts.isClassDeclaration(node) ||
    ts.isEnumDeclaration(node) ||
    ts.isModuleDeclaration(node);
  return isNamed ? ts.findAncestor(node.parent, isBlockScope) : undefined;
}

const isFunctionScope = (node: TS.Node) =>
  ts.isFunctionLike(node) || ts.isSourceFile(node) || ts.isModuleBlock(node) || ts.isClassStaticBlockDeclaration(node);

const isBlockScope = (node: TS.Node) =>
  isFunctionScope(node) || ts.isBlock(node) || ts.isCaseBlock(node) || ts.isIterationStatement(node, false);
