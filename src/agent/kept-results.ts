// Keeps a result that was too long for the model to read, so that a later script can use it without calling tools again.
//
// The result is kept beside the session's `state`, and is added to the `state` only of a script that names its key. So
// it takes none of the room that other scripts have. The key holds a hash of the value, which lets `removeKeptResults`
// tell it from a script's own data, however long after the script's start its run ends.
import { isRecord, type Json } from '../../sandbox/json.js';
import { describeShape } from '../catalogue/shapes/index.js';
import { toCanonicalJson } from '../util/canonical-json.js';
import { sha256 } from '../util/hash.js';
import type { Session } from './session.js';

export interface KeptResult {
  /** The key of `state` under which a script finds the value. */
  key: string;
  value: Json;
  /** The size of the value as JSON. */
  bytes: number;
  /** How many scripts have been sent since the last one that named the key. */
  idleScripts: number;
}

// Hosts load and save the session for every request, so it holds little, and not for long.
const MAX_KEPT_BYTES = 4 * 2 ** 20;
const MAX_KEPT_RESULTS = 4;
const MAX_IDLE_SCRIPTS = 4;

/** The room that a key and its punctuation take in the state's JSON. */
const KEY_BYTES = 23;
const KEY_PATTERN = /\blongResult_[0-9a-f]{8}\b/g;

const buildKey = (value: Json) => `longResult_${sha256(toCanonicalJson(value)).slice(0, 8)}`;
const measureBytes = (value: Json) => Buffer.byteLength(JSON.stringify(value));

export const isKeptResult = (kept: unknown) =>
  isRecord(kept) &&
  typeof kept.key === 'string' &&
  kept.value !== undefined &&
  [kept.bytes, kept.idleScripts].every(Number.isFinite);

const setKept = ({ kept: _replaced, ...session }: Session, kept: KeptResult[]): Session =>
  kept.length > 0 ? { ...session, kept } : session;

/** Adds a result to the session, in place of the oldest if there is no room. The notice tells the model how to use it. */
export function keepResult(
  session: Session,
  value: Json,
  { maxStateBytes, maxShapeChars }: { maxStateBytes: number; maxShapeChars: number },
): { session: Session; notice: string } {
  const type = `Its type: ${describeShape([value], maxShapeChars)}`;
  const refuse = (reason: string) => ({ session, notice: `The whole result was not kept, as ${reason}. ${type}` });
  const { state } = session;
  if (!isRecord(state)) return refuse('`state` is not an object');
  const bytes = measureBytes(value);
  if (bytes > MAX_KEPT_BYTES) return refuse('it is too large');
  if (measureBytes(state) + KEY_BYTES + bytes > maxStateBytes) return refuse('`state` has no room for it');
  const key = buildKey(value);
  if (Object.hasOwn(state, key)) return refuse(`\`state.${key}\` is in use`);

  const others = session.kept?.filter((other) => other.key !== key) ?? [];
  const kept = [...others, { key, value, bytes, idleScripts: 0 }].slice(-MAX_KEPT_RESULTS);
  while (kept.reduce((sum, result) => sum + result.bytes, 0) > MAX_KEPT_BYTES) kept.shift();
  const notice = `Your next few scripts can read the whole result as \`state.${key}\`, without repeating any call. ${type}`;
  return { session: setKept(session, kept), notice };
}

/** Returns a script's `state`, with the kept results that it names. The notice says which of those it cannot have. */
export function buildState(session: Session, code: string, maxStateBytes: number): { state: Json; notice: string } {
  const named = [...new Set(code.match(KEY_PATTERN))];
  if (named.length === 0 || !isRecord(session.state)) return { state: session.state, notice: '' };
  const state = { ...session.state };
  let bytesLeft = maxStateBytes - measureBytes(state);
  for (const { key, value, bytes } of session.kept ?? []) {
    if (!named.includes(key) || Object.hasOwn(state, key) || KEY_BYTES + bytes > bytesLeft) continue;
    state[key] = value;
    bytesLeft -= KEY_BYTES + bytes;
  }
  const missing = named.find((key) => !Object.hasOwn(state, key));
  return { state, notice: missing ? `\`state.${missing}\` is no longer kept, or \`state\` has no room for it.` : '' };
}

/** Counts one more script, and drops the results that scripts have stopped using. */
export function expireKeptResults(session: Session, code: string): Session {
  if (!session.kept) return session;
  const kept = session.kept
    .map((result) => ({ ...result, idleScripts: code.includes(result.key) ? 0 : result.idleScripts + 1 }))
    .filter(({ idleScripts }) => idleScripts <= MAX_IDLE_SCRIPTS);
  return setKept(session, kept);
}

/** Removes the kept results from the `state` that a run ended with. One that the script changed is its own, and stays. */
export function removeKeptResults(state: Json): Json {
  if (!isRecord(state)) return state;
  const isKept = (key: string, value: Json) => key.startsWith('longResult_') && key === buildKey(value);
  return Object.fromEntries(Object.entries(state).filter(([key, value]) => !isKept(key, value)));
}
