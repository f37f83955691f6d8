// Formats code, values and types for the rules' messages.
import type * as TS from 'typescript';
import { printToolAddress, SCRIPTS_MODULE } from '../../../../declarations/scripts-module.js';
import { formatPath, type Path } from '../../../../sandbox/json.js';
import { truncate } from '../../../util/text.js';
import { type AbstractObject, isObject, isPrimitive, type Value, type Values } from '../../dataflow/values.js';
import { type DeclaredType, printDeclaration } from '../../declared-types.js';
import { hasToolDeclaration } from './origins.js';

const MAX_QUOTED_CHARS = 60;
const MAX_LISTED = 20;

export function quoteCode(node: TS.Node): string {
  return `\`${truncate(node.getText().replace(/\s+/g, ' '), MAX_QUOTED_CHARS)}\``;
}

export function formatLiteral(literal: unknown): string {
  return typeof literal === 'string' ? `'${truncate(literal, MAX_QUOTED_CHARS)}'` : String(literal);
}

export function formatList(literals: readonly unknown[]): string {
  return literals.slice(0, MAX_LISTED).map(formatLiteral).join(', ') + (literals.length > MAX_LISTED ? ', …' : '');
}

/** Formats a tool as a script reaches it: `modules['shop']['list']` or `scripts.report`. */
export function formatToolPath(module: string, tool: string): string {
  return module === SCRIPTS_MODULE ? formatPath('scripts', [tool]) : printToolAddress(module, tool);
}

/** Names a tool briefly: `'list'` or `scripts.report`. */
export function formatTool({ module, name }: AbstractObject): string {
  return module === SCRIPTS_MODULE ? formatToolPath(module, name) : formatLiteral(name);
}

/** Formats a path within a tool's input, such as 'lines[0].cents'. */
export const formatInputPath = (path: Path) => `'${formatPath('', path).replace(/^\./, '')}'`;

/** Returns a kind with its article, such as "a string" or "a Promise". */
export function describeKind({ kind }: Pick<Value, 'kind'>): string {
  if (kind === 'null' || kind === 'undefined') return kind;
  const name = /^(promise|map|set|date)$/.test(kind) ? kind.replace(/./, (first) => first.toUpperCase()) : kind;
  return `${/^[aeiou]/.test(name) ? 'an' : 'a'} ${name}`;
}

/** Names every kind among the values, because naming only one of several would mislead. */
export const describeKinds = (values: Values) => [...new Set(values.map(describeKind))].join(' or ');

/** Describes the members of a union, as in "one of 'now', 'later' or an object". */
export function describeTypes(types: readonly DeclaredType[]): string {
  const literals = new Set<unknown>();
  const kinds = new Set<string>();
  for (const type of types) {
    if ('literal' in type && type.kind !== 'boolean') literals.add(type.literal);
    else if (type.kind !== 'undefined') kinds.add(describeKind(type));
  }
  const enumPart = literals.size > 0 ? [`one of ${formatList([...literals])}`] : [];
  return [...enumPart, ...kinds].join(' or ') || 'nothing';
}

/** Prints the tool declarations that describe the values, one on each line. */
export function printDeclarations(values: Values): string | undefined {
  const lines = values.filter(hasToolDeclaration).flatMap((value) => {
    const declared = isObject(value) ? value.type : isPrimitive(value) ? value.toolType : undefined;
    return (declared && printDeclaration(declared)) ?? [];
  });
  return [...new Set(lines)].join('\n') || undefined;
}
