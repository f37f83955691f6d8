// Many users' modules list the same tools, so a schema is read and compiled once for the process.
import type { JsonSchema } from '../../../declarations/index.js';
import { MB } from '../../limits.js';
import { fromJsonSchema } from '../../schema/json-schema.js';
import type { Schema } from '../../schema/schema.js';

const MAX_KEPT_CHARS = 4 * MB;

/** By their text, the least recently used first. */
const kept = new Map<string, Schema>();
let keptChars = 0;

/** Throws `UnusableSchemaError`. */
export function sharedSchema(json: unknown, io: 'input' | 'output'): Schema {
  const text = JSON.stringify(json);
  const key = io + text;
  const schema = kept.get(key) ?? fromJsonSchema(JSON.parse(text) as JsonSchema, io);
  if (!kept.delete(key)) keptChars += key.length;
  kept.set(key, schema);
  for (const oldest of kept.keys()) {
    if (keptChars <= MAX_KEPT_CHARS) break;
    kept.delete(oldest);
    keptChars -= oldest.length;
  }
  return schema;
}
