// Reads and prints the shapes of tools' results. The result of a tool with no outputSchema has `success: true` among
// its own keys. That key is set aside here, or a result that is a map would not be recognised as one.
import { isRecord, type Json } from '../../../sandbox/json.js';
import { inferShape, sample } from './infer.js';
import { printShape } from './print.js';
import type { Shape } from './shape.js';
import { simplifyShape } from './simplify.js';

export const isSuccess = (value: Json | undefined): value is Json => isRecord(value) && value.success === true;

export const inferResultShape = (results: readonly Json[]) => inferShape(results, 'success');

export const printResultShape = (shape: Shape, maxChars: number) => printShape(shape, maxChars, 'success: true');

/**
 * Returns a TypeScript type that describes the values, on one line. It has at most `maxChars` characters, or is
 * `unknown`. Of the values' own text, it shows only the keys and tags that safe-text.ts allows.
 */
export function describeShape(values: readonly Json[], maxChars: number): string {
  return sample(values).every(isSuccess)
    ? printResultShape(simplifyShape(inferResultShape(values)), maxChars)
    : printShape(simplifyShape(inferShape(values)), maxChars);
}
