// Finds which saved scripts a script may call, so that a run loads and stores only those.
import type * as TS from 'typescript';
import type { Script } from '../compile/script.js';
import { getOutermostWrapper, isReference } from './ast.js';
import type { FindDeclaration } from './scan-declarations.js';
import { ts } from './toolchain.js';

export function findSavedScripts(nodes: readonly TS.Node[], findDeclaration: FindDeclaration): Script['savedScripts'] {
  const names = new Set<string>();
  for (const node of nodes) {
    if (!isReference(node) || !['scripts', 'globalThis', 'eval'].includes(node.text) || findDeclaration(node)) continue;
    const member = getMemberName(getOutermostWrapper(node));
    if (member === undefined || (node.text === 'globalThis' && member === 'scripts')) return 'all';
    if (node.text === 'scripts') names.add(member);
  }
  return names.size > 0 ? [...names] : undefined;
}

/** Returns the name in `owner.name` or `owner['name']`. */
function getMemberName(owner: TS.Node): string | undefined {
  const { parent } = owner;
  if (ts.isPropertyAccessExpression(parent)) return parent.name.text;
  const key = ts.isElementAccessExpression(parent) ? parent.argumentExpression : undefined;
  return key && ts.isStringLiteralLike(key) ? key.text : undefined;
}
