// Converts a tool's input and result to the JSON that scripts and records hold.
import { isRecord, type Json } from '../../sandbox/json.js';
import type { Issue, Schema } from '../schema/schema.js';
import { runAsSlice, runAtOnce, runInSlices, type Steps } from '../util/time-slicer.js';
import { copyToJson, type JsonCopy, type Layout } from './large-json/copy.js';
import { listKeys, MAX_SMALL_KEYS, rememberKeys } from './large-json/known-keys.js';
import { stringifyCopy } from './large-json/stringify.js';
import type { ToolOutput } from './toolset.js';

const copyResult = (value: unknown, isPrivate?: boolean) => runInSlices(copyToJson(value, 'result', { isPrivate }));

/**
 * Validates a handler's result and converts it to JSON. If it breaks the schema, this returns the unparsed result
 * together with the issues. Throws `NotJsonError` if the result has no JSON form.
 */
export async function parseResult(
  { value, isPrivate }: ToolOutput,
  schema: Schema | undefined,
): Promise<{ copy: JsonCopy; issues?: readonly Issue[] | undefined }> {
  if (!schema) return { copy: await copyResult(value, isPrivate) };
  if (schema.parses) {
    const rawValidation = await runAsSlice(() => schema.validate(value));
    if (!rawValidation.issues) {
      const steps = copyToJson(rawValidation.value, 'result');
      // Between slices, the tool could change a part that the schema has checked and passed on as it is.
      return { copy: schema.mayShareCheckedParts && !isPrivate ? runAtOnce(steps) : await runInSlices(steps) };
    }
    // The JSON form may still be valid. For example, a Date becomes the string that the schema asks for.
  }
  const copy = await copyResult(value, isPrivate && !schema.parses);
  const validation = await runAsSlice(() => schema.validate(copy.json));
  if (validation.issues || !schema.parses) return { copy, issues: validation.issues };
  return { copy: await copyResult(validation.value) };
}

/**
 * Returns the JSON of a parsed input, for the call's record. If that JSON could lose data, this returns the input as
 * the script wrote it, so that two different inputs are never recorded as the same one.
 */
export function* toRecordedInput(parsed: unknown, written: Json): Steps<Json> {
  const copy = yield* tryCopyToJson(parsed);
  if (copy?.json === undefined) return written;
  if (copy.layouts.size > 0) yield;
  return mayLoseDataInJson(parsed) ? written : copy.json;
}

/** `toJson` keeps all the data of these objects. An instance of any other class may have private state. */
const LOSSLESS_PROTOTYPES = [null, Object.prototype, Array.prototype, Date.prototype, Set.prototype, Map.prototype];

function mayLoseDataInJson(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (!LOSSLESS_PROTOTYPES.includes(Object.getPrototypeOf(value))) return true;
  return (value instanceof Set || value instanceof Map ? [...value] : Object.values(value)).some(mayLoseDataInJson);
}

/** Returns `undefined` for a value that has no JSON form. A schema's transform or an error's metadata can hold one. */
export function* tryCopyToJson(value: unknown): Steps<JsonCopy | undefined> {
  try {
    return yield* copyToJson(value, 'value');
  } catch {
    return undefined;
  }
}

/** Converts a result to `{ success: true, ... }` or `{ success: false, error: string }`. */
export function toSuccessEnvelope(value: Json | undefined): Json {
  if (value === undefined) return { success: true };
  if (needsWrapping(value)) return { success: true, result: value };
  const fields = value as Fields;
  if (fields.success === undefined) return { success: true, ...fields };
  if (!lacksErrorText(fields)) return fields;
  return { ...fields, error: describeFailure(fields, JSON.stringify(fields.error)) };
}

type Fields = { [key: string]: Json };

/** A `success` that is not a boolean is the tool's own data. */
const needsWrapping = (value: Json) => !isRecord(value) || !['undefined', 'boolean'].includes(typeof value.success);

const lacksErrorText = ({ success, error }: Fields) => success === false && typeof error !== 'string';

function describeFailure({ error, message }: Fields, errorJson: string): string {
  if (error !== undefined && error !== null) return errorJson;
  return typeof message === 'string' ? message : 'The tool failed and gave no reason.';
}

/** Like `toSuccessEnvelope`, but changes an object that has too many keys to spread. Only Glovebox may hold the value. */
export function addEnvelopeInPlace(value: Json | undefined): Json {
  const keys = isRecord(value) && value.success === undefined ? listKeys(value) : [];
  if (keys.length <= MAX_SMALL_KEYS) return toSuccessEnvelope(value);
  rememberKeys(value as Fields, ['success'].concat(keys));
  return Object.assign(value as Fields, { success: true });
}

/** Does the same as `toSuccessEnvelope` for a copy of any size, and keeps its layouts up to date. */
export function* addSuccessEnvelope({ json, layouts }: JsonCopy): Steps<JsonCopy> {
  const layout = layouts.get(json);
  if (json === undefined || !layout) return { json: toSuccessEnvelope(json), layouts };
  function withLayout(json: Json, layout: Layout): JsonCopy {
    rememberKeys(json as Fields, layout.keys ?? []);
    return { json, layouts: layouts.set(json, layout) };
  }

  if (needsWrapping(json)) return withLayout(toSuccessEnvelope(json), { keys: ['success', 'result'], cuts: [1] });

  const fields = json as Fields;
  const { keys = [], cuts } = layout;
  if (fields.success === undefined) {
    // Even if the object is changed in place, its text starts with `success`.
    const envelope = addEnvelopeInPlace(json);
    if (keys.includes('success')) return withLayout(envelope, layout);
    return withLayout(envelope, { keys: ['success'].concat(keys), cuts: cuts.map((cut) => cut + 1) });
  }
  if (!lacksErrorText(fields)) return { json, layouts };
  fields.error = describeFailure(fields, yield* stringifyCopy({ json: fields.error, layouts }));
  return withLayout(
    json,
    keys.includes('error') ? layout : { keys: keys.concat('error'), cuts: [...cuts, keys.length] },
  );
}
