// Handles the globals whose names scripts also give to their own variables, as in `const csv = lines.join('\n')`.
// If a script uses such a variable outside its scope, the name finds the global, and the mistake would go unnoticed.
import type * as TS from 'typescript';
import { getOrCreate } from '../../util/memoize.js';
import { getOutermostWrapper, listDeclaredNames } from '../ast.js';
import { ts } from '../toolchain.js';
import { isObject, type Values } from './values.js';

export const SHADOWED_GLOBALS: ReadonlySet<string> = new Set(['attach', 'csv', 'scripts']);

const declaredNames = new WeakMap<TS.SourceFile, Set<string>>();

/** Whether the script declares this name in another scope, and this use makes no sense for the global. */
export function isMeantAsOwnVariable(name: TS.Identifier, [global]: Values): boolean {
  if (!SHADOWED_GLOBALS.has(name.text) || !global || !isObject(global)) return false;
  const file = name.getSourceFile();
  if (!getOrCreate(declaredNames, file, () => new Set(listDeclaredNames(file))).has(name.text)) return false;

  const { parent } = getOutermostWrapper(name);
  if (global.kind === 'function') return !ts.isCallExpression(parent);
  if (ts.isPropertyAccessExpression(parent)) return !global.type?.fields.has(parent.name.text);
  const isDestructured = ts.isVariableDeclaration(parent) && ts.isObjectBindingPattern(parent.name);
  return !(isDestructured || ts.isElementAccessExpression(parent));
}
