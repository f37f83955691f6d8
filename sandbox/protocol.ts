// Shared by the host, the worker and the guest. Defines every message between the host and a worker.
// The host sends a launch, then events, and may send a stop. The worker answers with reports, and finally a release.
// The host trusts nothing that a worker sends: it passes each message through `parseWorkerMessage`.
import type { UncheckedMessage } from './ipc/frames.js';
import type { Json } from './json.js';

/** The limits that the guest enforces itself, so that a flood stops at its source. The host checks each one again. */
export interface GuestLimits {
  maxCalls: number;
  maxTimers: number;
  maxLogBytes: number;
  maxAttachmentBytes: number;
  maxToolInputBytes: number;
  maxReturnBytes: number;
  maxStateBytes: number;
  maxJournalBytes: number;
}

/** Each log counts as this much besides its text. That limits the number of logs, as each one takes a worker time. */
export const LOG_OVERHEAD_BYTES = 128;
/** These limit the number of attached files, and of validations for saved scripts, in the same way. */
export const FILE_OVERHEAD_BYTES = 1024;
export const VALIDATION_OVERHEAD_BYTES = 256;

/**
 * A guest pauses while the worker holds more than this of messages that the host has not read. Otherwise they would
 * pile up, and be mistaken for memory that a script uses.
 */
export const MAX_BACKLOG_BYTES = 1e6;

/** The part of a launch that the worker passes on to the guest. */
export interface GuestSettings {
  /** The random seed, as 32 hexadecimal digits. */
  seed: string;
  /** The time on the guest's clock during the first step, in milliseconds since the epoch. */
  at: number;
  limits: GuestLimits;
}

/** The globals that differ from run to run. */
export interface GuestEnvironment {
  input?: Json | undefined;
  timeZone?: string | undefined;
  scripts?: GuestScript[] | undefined;
}

/** A saved script. */
export interface GuestScript {
  name: string;
  code: string;
  /** Whether it has a schema for its input, and for its result. */
  validates: { input: boolean; output: boolean };
}

/** Everything that a worker needs to start a run, or to replay one. */
export interface Launch extends GuestSettings {
  memoryMb: number;
  /** The CPU time allowed for the steps that come after the replayed ones. */
  cpuMs: number;
  /** How many steps the script has taken before, which will now be replayed. */
  replaySteps: number;
  /** The CPU time allowed for the replayed steps. */
  replayCpuMs: number;
  /** The result of `buildLaunchText`. */
  text: string;
}

/**
 * Joins the large parts of a launch with newlines. All but `code` are JSON, so they contain none.
 * `names` is an array with one pair for each module: its name, and a JSON string that lists its tools' names.
 * `environment` is a `GuestEnvironment`, or empty.
 */
export function buildLaunchText(names: string, state: string, code: string, environment = ''): string {
  return `${names}\n${state}\n${environment}\n${code}`;
}

/**
 * Settles a call, fires a timer or answers a validation, which makes the script take one step. Its launch is its first.
 * Run records store these events, so their fields must not change.
 */
export interface GuestEvent {
  type: 'resolve' | 'reject' | 'fire' | 'valid' | 'invalid';
  /** The id of the call, the timer or the validation. */
  id: number;
  /** The time on the guest's clock during the step. */
  at: number;
  /** The value or the call's error as JSON, or empty for `undefined`. For 'invalid', it says what is wrong. */
  text: string;
}

export type ToWorker = { run: number } & (({ type: 'launch' } & Launch) | GuestEvent | { type: 'stop' });

/** The longest string that a report may have in a field other than `text`. */
export const MAX_FIELD_LENGTH = 8000;

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isDuration = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0;
const isBoolean = (value: unknown): value is boolean => typeof value === 'boolean';
const isOptionalBoolean = (value: unknown): value is boolean | undefined => value === undefined || isBoolean(value);
const isShortString = (value: unknown): value is string =>
  typeof value === 'string' && value.length <= MAX_FIELD_LENGTH;
// This annotation lets esbuild leave `REPORT_FIELDS` out of the guest. Otherwise every isolate would build that table.
/* @__NO_SIDE_EFFECTS__ */
const isOneOf =
  <const T>(...choices: T[]) =>
  (value: unknown): value is T =>
    choices.includes(value as T);

/** A host may save a file under this name, or put it in a header. So it has no folder, and nothing invisible. */
export const isFileName = (value: unknown): value is string =>
  typeof value === 'string' && /^(?![. ]*$)[^/\\:\p{Cc}\u200e\u200f\u2028-\u202e\u2066-\u2069]{1,255}$/u.test(value);
export const isMimeType = (value: unknown): value is string =>
  typeof value === 'string' && /^[\w.+-]{1,100}\/[\w.+-]{1,100}(?:; ?[\w-]{1,30}=[\w.+-]{1,50}){0,3}$/.test(value);

const isLimitName = isOneOf(
  'maxCalls',
  'maxTimers',
  'maxAttachmentBytes',
  'maxToolInputBytes',
  'maxReturnBytes',
  'maxStateBytes',
  'maxJournalBytes',
  'cpuMs',
  'memoryMb',
);

/** Lists each type of report on a run, with a check for each of its fields. Every report also has a `text`. */
const REPORT_FIELDS = {
  /** The script called a tool. The text is the input as JSON or, if `sendable` is false, why it has no JSON form. */
  call: { id: isCount, module: isShortString, tool: isShortString, sendable: isBoolean, repeat: isOptionalBoolean },
  /** The script has returned, and this call lost a race. `mayBeFollowed` is false if only races waited for it. */
  abandon: { id: isCount, mayBeFollowed: isBoolean },
  /** A saved script is about to start, or has returned. The text is its input or its result, as JSON. */
  validate: { id: isCount, script: isShortString, part: isOneOf('input', 'output') },
  /** The script attached a file. The text is its content. */
  file: { name: isFileName, mimeType: isMimeType, encoding: isOneOf('utf8', 'base64', 'latin1') },
  /** The script set a timer. */
  timer: { id: isCount, ms: isDuration },
  /** The script cleared a timer. */
  clear: { id: isCount },
  /** The script logged the text. */
  log: { level: isOneOf('debug', 'log', 'info', 'warn', 'error') },
  /** A promise was rejected and had no handler by the end of the step. It may get one later. */
  rejection: { message: isShortString, stack: isShortString },
  /** The script has taken this many steps and is waiting for the next event. */
  idle: { steps: isCount, cpuMs: isDuration },

  // The rest are final reports: each one ends the run.
  /** The script returned. The text is the value as JSON, a newline, and the state as JSON. */
  returned: { cpuMs: isDuration },
  /** The returned value or the state has no JSON form, or a call's input is nested too deeply. */
  unreturnable: { message: isShortString, tooDeep: isBoolean, cpuMs: isDuration },
  /**
   * The script threw. `callId` is the call that the error came from, or 0. `awaited` is false if the script ignored a
   * failed call. After a TypeError, `module` and `tool` hold any unknown name that this step looked up in `modules`.
   */
  threw: {
    message: isShortString,
    stack: isShortString,
    callId: isCount,
    awaited: isBoolean,
    module: isShortString,
    tool: isShortString,
    cpuMs: isDuration,
  },
  /** The script went over a limit. */
  exceeded: { limit: isLimitName, cpuMs: isDuration },
} as const;

/** Maps a table of type guards to the object type that they accept. */
type CheckedFields<Checks> = {
  [Name in keyof Checks]: Checks[Name] extends (value: unknown) => value is infer T ? T : never;
};

/** A message from a worker about one run. */
export type Report<Type extends keyof typeof REPORT_FIELDS = keyof typeof REPORT_FIELDS> = {
  [T in Type]: { type: T; text: string } & CheckedFields<(typeof REPORT_FIELDS)[T]>;
}[Type];

type FinalReport = Report<'returned' | 'unreturnable' | 'threw' | 'exceeded'>;

export function isFinalReport(report: { type: string }): report is FinalReport {
  const { type } = report;
  return type === 'returned' || type === 'unreturnable' || type === 'threw' || type === 'exceeded';
}

/** A report's fields as the guest sends them. The text travels separately, and the worker adds the CPU time. */
export type GuestReport = Report extends infer Each
  ? Each extends Report
    ? Omit<Each, 'cpuMs' | 'text'>
    : never
  : never;

export type FromWorker =
  | { type: 'ready' }
  /** isolated-vm did not load. The text says why. */
  | { type: 'load_failed'; text: string }
  | ({ run: number } & Report)
  /** The run's isolate has been disposed of. This is the last message about the run. */
  | { type: 'released'; run: number };

const isReportType = (type: unknown): type is Report['type'] =>
  typeof type === 'string' && Object.hasOwn(REPORT_FIELDS, type);

/** Validates a worker's message, and returns a copy with only the protocol's fields. Throws if it is malformed. */
export function parseWorkerMessage(message: UncheckedMessage): FromWorker {
  const { type, run, text } = message;
  if (type === 'ready') return { type };
  if (type === 'load_failed') return { type, text };
  if (!isCount(run)) throw new Error('The worker sent a message without a valid run id.');
  if (type === 'released') return { type, run };
  if (!isReportType(type)) throw new Error('The worker sent a message of no known type.');

  const checks: Record<string, (value: unknown) => boolean> = REPORT_FIELDS[type];
  const report: Record<string, unknown> = { type, run, text };
  for (const name in checks) {
    if (!checks[name]?.(message[name]))
      throw new Error(`The worker sent a '${type}' message with a malformed '${name}' field.`);
    if (message[name] !== undefined) report[name] = message[name];
  }
  return report as FromWorker;
}
