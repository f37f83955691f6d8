// Untrusted (guest). Implements tool calls. A call reports its input to the host as JSON text, and returns a promise
// that a later event from the host settles.
import { NotJsonError, toJson } from '../json.js';
import { limits, parse, report, reportExceeded, reportFinal, stringify } from './bridge.js';
import { define } from './define.js';
import { markAsCallError, truncateField } from './errors.js';
import { countHandlers, trackPromise } from './unhandled-rejections.js';

interface PendingCall {
  resolve(value: unknown): void;
  reject(error: Error): void;
  /** This is created when the script makes the call, so that a later error can show its stack frames. */
  callSite: Error;
  /** 'lost' once it has lost a race, and 'abandoned' once the host has been told that the script does not need it. */
  status?: 'lost' | 'abandoned';
  /** How many of its handlers belong to races that are over. */
  endedRaces: number;
}

// These are captured because a script may overwrite the globals.
const NativePromise = Promise;
const NativeError = Error;

const pendingCalls: Record<number, PendingCall | undefined> = Object.create(null);
let lastId = 0;
let lastRecentId = 0;
let sentBytes = 0;

/** How many calls are in flight, apart from those that lost a race. */
export let neededCalls = 0;

class ToolError extends Error {}

export function callTool(module: string, tool: string, input: unknown, options: unknown): Promise<unknown> {
  const callSite = new NativeError();
  // The second argument may be anything, such as an index when a tool is passed to `map`.
  const given = (options as { repeat?: unknown } | undefined)?.repeat;
  const repeat = typeof given === 'boolean' ? given : undefined;
  const { sendable, text } = encodeInput(input === undefined ? {} : input);
  if (lastId >= limits.maxCalls) reportExceeded('maxCalls');
  countSentText(text, 0);

  report({ type: 'call', id: lastId + 1, module, tool, sendable, repeat }, text);
  const id = ++lastId;
  neededCalls++;
  return trackPromise(
    new NativePromise((resolve, reject) => {
      pendingCalls[id] = { resolve, reject, callSite, endedRaces: 0 };
    }),
    id,
  );
}

/** Ends the run if an input is too large, or if the script has sent too much in all. */
export function countSentText(text: string, overheadBytes: number): void {
  sentBytes += text.length + overheadBytes;
  if (text.length > limits.maxToolInputBytes) reportExceeded('maxToolInputBytes');
  if (sentBytes > limits.maxJournalBytes) reportExceeded('maxJournalBytes');
}

/** Returns the ids of the calls that were made since this was last called. */
export function takeRecentCalls(): number[] {
  const ids: number[] = [];
  while (lastRecentId < lastId) ids[ids.length] = ++lastRecentId;
  return ids;
}

/** `wereEntries` is true if the race had a handler on each of these calls, or on a promise chained from it. */
export function markAsLost(ids: readonly number[], wereEntries: boolean): void {
  for (const id of ids) {
    const call = pendingCalls[id];
    if (call && wereEntries) call.endedRaces++;
    if (!call || call.status) continue;
    call.status = 'lost';
    neededCalls--;
  }
}

/** Whether any code of the script may still be waiting for a lost call. */
const mayBeFollowed = (id: number, { endedRaces }: PendingCall) => endedRaces === 0 || countHandlers(id) > endedRaces;

/** Asks the host to give up the calls that lost a race. Returns whether any call is still in flight. */
export function abandonLostCalls(): boolean {
  let hasCalls = false;
  for (const id in pendingCalls) {
    const call = pendingCalls[id] as PendingCall;
    hasCalls = true;
    if (call.status !== 'lost') continue;
    call.status = 'abandoned';
    report({ type: 'abandon', id: +id, mayBeFollowed: mayBeFollowed(+id, call) });
  }
  return hasCalls;
}

/** Returns the input as JSON text. If it has no JSON form, the text is the reason, and the host fails the call. */
function encodeInput(input: unknown): { sendable: boolean; text: string } {
  try {
    return { sendable: true, text: stringify(toJson(input, 'input')) ?? 'null' };
  } catch (error) {
    if (!(error instanceof NotJsonError)) throw error;
    if (error.tooDeep) reportFinal({ type: 'unreturnable', message: truncateField(error.message), tooDeep: true });
    return { sendable: false, text: truncateField(error.message) };
  }
}

/** Resolves or rejects a call's promise. `text` is the JSON of the result, or of the error's fields. */
export function settleCall(id: number, succeeded: boolean, text: string): void {
  const call = pendingCalls[id];
  if (!call) return;
  delete pendingCalls[id];
  if (!call.status) neededCalls--;
  if (succeeded) {
    call.resolve(text === '' ? undefined : parse(text));
    return;
  }
  const { message, ...fields } = parse(text);
  // The host has given the call up. A rejection could start the script's error handling, although nothing has failed.
  // If nothing waits for the call yet, it does reject, so that code which awaits it later does not stop silently.
  if (call.status === 'abandoned' && fields.reason === 'interrupted' && mayBeFollowed(id, call)) return;
  const error = Object.assign(new ToolError(message), fields);
  error.stack = `ToolError: ${message}${`${call.callSite.stack}`.slice('Error'.length)}`;
  markAsCallError(error, id);
  call.reject(error);
}

export function installToolError(): void {
  define(ToolError.prototype, { name: 'ToolError' });
  define(globalThis, { ToolError });
}
