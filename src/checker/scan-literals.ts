// Finds the values that a script's text gives to each call of a tool. The data-flow guard compares a call with them.
//
// This reads the syntax alone and always runs, unlike the check, which may give up or be turned off. It need not prove
// that a call sends these values, because the host compares them with what is really sent. Whatever it cannot read is
// left out, and the guard then asks.
import type * as TS from 'typescript';
import type { Json } from '../../sandbox/json.js';
import type { LiteralCall } from '../compile/script.js';
import { unwrap } from './ast.js';
import { type FindDeclaration, isConstant } from './scan-declarations.js';
import { ts } from './toolchain.js';

/** Constants can double in size with each line, so the values may only be this many times as large as the script. */
const MAX_GROWTH = 4;
/** This also ends the search among constants that refer to each other. */
const MAX_DEPTH = 40;

/** A value as far as the text gives it. `path` stands for a global or one of its members, such as `modules.mail`. */
type Known = { json: Json } | { path: string[] } | undefined;

export function findLiteralCalls(file: TS.SourceFile, nodes: readonly TS.Node[], findDeclaration: FindDeclaration) {
  let budget = file.text.length * MAX_GROWTH;

  function evaluate(expression: TS.Expression, depth: number): Known {
    if (--budget < 0 || depth > MAX_DEPTH) return undefined;
    const node = unwrap(expression);
    if (ts.isIdentifier(node)) {
      const declaration = findDeclaration(node);
      if (!declaration) return { path: [node.text] };
      return isConstant(declaration) ? evaluateDeclaration(declaration, depth + 1) : undefined;
    }
    if (ts.isPropertyAccessExpression(node)) return getMember(evaluate(node.expression, depth + 1), node.name.text);
    if (ts.isElementAccessExpression(node)) {
      const key = evaluateKey(node.argumentExpression, depth);
      return key === undefined ? undefined : getMember(evaluate(node.expression, depth + 1), key);
    }
    if (ts.isObjectLiteralExpression(node)) return { json: evaluateObject(node, depth + 1) };
    if (ts.isArrayLiteralExpression(node)) {
      const items = node.elements.map((element) => getJson(evaluate(element, depth + 1)));
      return items.every((item) => item !== undefined) ? { json: items } : undefined;
    }
    const json = readPrimitive(node);
    if (typeof json === 'string') budget -= json.length;
    return json === undefined || budget < 0 ? undefined : { json };
  }

  function evaluateDeclaration(node: TS.Node, depth: number): Known {
    if (ts.isVariableDeclaration(node)) return node.initializer && evaluate(node.initializer, depth);
    if (!ts.isBindingElement(node) || node.dotDotDotToken || !ts.isObjectBindingPattern(node.parent)) return undefined;
    const key = evaluateName(node.propertyName ?? (node.name as TS.Identifier), depth);
    return key === undefined ? undefined : getMember(evaluateDeclaration(node.parent.parent, depth + 1), key);
  }

  /** Leaves out the fields whose values are not literals. */
  function evaluateObject({ properties }: TS.ObjectLiteralExpression, depth: number): Json {
    const fields = new Map<string, Json | undefined>();
    for (const property of properties) {
      if (ts.isSpreadAssignment(property)) {
        const spread = getJson(evaluate(property.expression, depth));
        for (const [name, value] of Object.entries(typeof spread === 'object' ? (spread ?? {}) : {})) {
          fields.set(name, value);
        }
        continue;
      }
      const name = evaluateName(property.name, depth);
      const value = ts.isShorthandPropertyAssignment(property)
        ? property.name
        : ts.isPropertyAssignment(property) && property.initializer;
      budget -= name?.length ?? 0;
      if (name !== undefined) fields.set(name, value ? getJson(evaluate(value, depth)) : undefined);
    }
    return Object.fromEntries([...fields].filter(([, value]) => value !== undefined)) as Json;
  }

  function evaluateName(name: TS.PropertyName, depth: number): string | undefined {
    return ts.isComputedPropertyName(name) ? evaluateKey(name.expression, depth) : name.text;
  }

  function evaluateKey(expression: TS.Expression, depth: number): string | undefined {
    const key = getJson(evaluate(expression, depth + 1));
    return typeof key === 'string' || typeof key === 'number' ? String(key) : undefined;
  }

  return nodes.flatMap((node): LiteralCall | [] => {
    if (!ts.isCallExpression(node)) return [];
    const callee = evaluate(node.expression, 0);
    const [global, module, tool, more] = callee && 'path' in callee ? callee.path : [];
    if (global !== 'modules' || module === undefined || tool === undefined || more !== undefined) return [];
    const [argument] = node.arguments;
    const input = argument ? getJson(evaluate(argument, 0)) : {};
    return input === undefined || budget < 0 ? [] : { module, tool, input };
  });
}

const getJson = (known: Known) => (known && 'json' in known ? known.json : undefined);

function getMember(owner: Known, key: string): Known {
  if (!owner) return undefined;
  if ('path' in owner) return { path: [...owner.path, key] };
  const { json } = owner;
  const isField = typeof json === 'object' && json !== null && Object.prototype.propertyIsEnumerable.call(json, key);
  return isField ? { json: Reflect.get(json, key) } : undefined;
}

function readPrimitive(node: TS.Node): Json | undefined {
  const { TrueKeyword, FalseKeyword, NullKeyword, MinusToken } = ts.SyntaxKind;
  if (ts.isStringLiteralLike(node)) return node.text;
  if (node.kind === TrueKeyword || node.kind === FalseKeyword) return node.kind === TrueKeyword;
  if (node.kind === NullKeyword) return null;
  const isNegative = ts.isPrefixUnaryExpression(node) && node.operator === MinusToken;
  const digits = isNegative ? node.operand : node;
  const number = ts.isNumericLiteral(digits) ? Number(digits.text) : Number.NaN;
  return Number.isFinite(number) ? (isNegative ? -number : number) : undefined;
}
