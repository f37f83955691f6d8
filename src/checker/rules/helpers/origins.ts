// Tells where a value came from. The rules are strict about data from tools, and lenient about the script's own.
import { isObject, isPrimitive, type Value } from '../../dataflow/values.js';
import { isUntypedResult } from '../../declared-types.js';

/** Whether a value is a tool's result, or a part of one. */
export const isFromTool = (value: Value) => (isObject(value) ? value.origin === 'tool' : 'toolType' in value);

/** Whether a value is from a tool, is a copy of such a value, or is an object of the script's that holds one. */
export function containsToolData(value: Value, seen = new Set<Value>()): boolean {
  if (!isObject(value)) return isFromTool(value);
  if (value.origin !== 'script') return value.origin !== 'library';
  if (seen.has(value)) return false;
  seen.add(value);
  const sets = [value.items, value.rest, ...[...value.fields.values()].map(({ values }) => values)];
  return value.type !== undefined || sets.some((set) => [...set].some((inner) => containsToolData(inner, seen)));
}

/** Whether a module's declarations describe a value: it is a primitive or plain object from a tool, or a copy. */
export const hasToolDeclaration = (value: Value) =>
  isObject(value) ? value.origin !== 'library' && value.type !== undefined : isFromTool(value);

/** Whether a value is the whole result of a tool that has no output schema. */
export const isUntypedResultValue = (value: Value) =>
  isObject(value) && value.origin === 'tool' && isUntypedResult(value.type);

export const isScriptLiteral = (value: Value) => isPrimitive(value) && value.literalNode !== undefined;

/** Whether a primitive is not a literal in the script. Its kind is then certain, and was not chosen on purpose. */
export const isComputed = (value: Value) => isPrimitive(value) && !value.literalNode;
