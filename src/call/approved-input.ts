// TRUSTED. An approval covers the input that the person was shown, and no other. Validating the same input again after
// a pause can produce a different one, if the schema has changed or generates a default such as an id.
import { isRecord, type Json } from '../../sandbox/json.js';
import type { CallState } from '../journal/call-state.js';
import type { Invocation, ValidInput } from '../modules/invocation.js';
import { toCanonicalJson } from '../util/canonical-json.js';
import { runAsSlice } from '../util/time-slicer.js';

/** If the input has changed this many times, it will never be the one that was approved. */
const MAX_APPROVAL_REQUESTS = 3;

/** Validates the input of an approved call. `changed` is true if it needs a new approval. Throws `ToolError`. */
export async function validateApprovedInput(
  call: CallState,
  written: Json,
  invocation: Invocation,
): Promise<{ input: ValidInput; changed: boolean }> {
  const input = await invocation.validateInput(written);
  if (await isSame(input.json, call.input)) return { input, changed: false };

  // Try again with the defaults that the person saw, so that the schema generates no new ones.
  const filled = await invocation.validateInput(fillMissingFields(written, call.input)).catch(() => undefined);
  if (filled && (await isSame(filled.json, call.input))) return { input: filled, changed: false };
  if (call.approvalRequests < MAX_APPROVAL_REQUESTS) return { input, changed: true };
  throw invocation.createInvalidInputError(
    'Its schema gives another input each time, so none can be approved. Give every field.',
  );
}

/** Equal text is the usual case, and is far quicker to find than the canonical form. */
async function isSame(a: Json, b: Json): Promise<boolean> {
  return (await hasSameText(a, b, JSON.stringify)) || hasSameText(a, b, toCanonicalJson);
}

async function hasSameText(a: Json, b: Json, toText: (value: Json) => string): Promise<boolean> {
  const text = await runAsSlice(() => toText(a));
  return runAsSlice(() => toText(b) === text);
}

/** Returns `written` with the fields that only `approved` has, at any depth. */
function fillMissingFields(written: Json, approved: Json | undefined): Json {
  if (Array.isArray(written) && Array.isArray(approved))
    return written.map((item, i) => fillMissingFields(item, approved[i]));
  if (!isRecord(written) || !isRecord(approved)) return written;
  const writtenFields = Object.entries(written).map(([key, field]) => [key, fillMissingFields(field, approved[key])]);
  return { ...approved, ...Object.fromEntries(writtenFields) };
}
