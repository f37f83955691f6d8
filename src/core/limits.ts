// The limits of a run: their defaults, their valid ranges, and the error for breaking each.
import { DEFAULT_MEMORY_MB } from '../../sandbox/host/worker-handle.js';
import { type Check, is } from '../util/check-options.js';
import type { ErrorKind, RunError } from './result.js';

export interface Limits {
  /** Wall time from the script's start. Time spent paused or replaying does not count. */
  timeoutMs: number;
  cpuMs: number;
  /** The size of the isolate's heap. */
  memoryMb: number;
  /** The time to check and transpile the script. */
  compileMs: number;
  /** How long a write in flight may still take after an abort or an uncaught error. */
  graceMs: number;
  /** How long a paused run is kept. */
  pauseMs: number;
  /** How long a run that has ended is kept, for a retry or a repeated resume. */
  retryMs: number;
  maxCalls: number;
  /** Further calls wait for their turn. */
  maxConcurrentCalls: number;
  maxTimers: number;
  maxSourceBytes: number;
  maxToolInputBytes: number;
  /** The number of values in one input. Validation blocks the host for a time that grows with this number. */
  maxToolInputValues: number;
  maxToolResultBytes: number;
  /** Logs past this are dropped, with a warning. */
  maxLogBytes: number;
  /** The files that a script attaches, together. */
  maxAttachmentBytes: number;
  maxReturnBytes: number;
  maxStateBytes: number;
  /** The host memory that a run's script, state, inputs and results may take together. */
  maxJournalBytes: number;
  /** The size of a run's stored record. It bounds the time that saving and loading take. */
  maxStoredBytes: number;
}

export const MB = 2 ** 20;
const HOUR_MS = 3_600_000;

export const DEFAULT_LIMITS: Readonly<Limits> = {
  timeoutMs: 30_000,
  cpuMs: 5000,
  memoryMb: DEFAULT_MEMORY_MB,
  compileMs: 10_000,
  graceMs: 1000,
  pauseMs: 24 * HOUR_MS,
  retryMs: HOUR_MS,
  maxCalls: 5000,
  maxConcurrentCalls: 32,
  maxTimers: 10_000,
  maxSourceBytes: MB / 4,
  maxToolInputBytes: 16 * MB,
  maxToolInputValues: 500_000,
  maxToolResultBytes: 32 * MB,
  maxLogBytes: MB,
  maxAttachmentBytes: 16 * MB,
  maxReturnBytes: 16 * MB,
  maxStateBytes: 16 * MB,
  maxJournalBytes: 128 * MB,
  maxStoredBytes: 64 * MB,
};

const NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

/** Every limit is a whole number from 1 up, except for those that are named here. */
const checkLimits = is.object({
  ...Object.fromEntries(NAMES.map((name) => [name, is.wholeNumber()])),
  // isolated-vm accepts no less than 8 MB.
  memoryMb: is.wholeNumber(8, 65_536),
  graceMs: is.wholeNumber(0),
  maxCalls: is.wholeNumber(0),
  maxTimers: is.wholeNumber(0),
  maxLogBytes: is.wholeNumber(0),
  maxAttachmentBytes: is.wholeNumber(0),
  pauseMs: is.wholeNumber(1, 366 * 24 * HOUR_MS),
  retryMs: is.wholeNumber(1, 366 * 24 * HOUR_MS),
} satisfies Partial<Record<keyof Limits, Check>>);

/** Checks `overrides`, and returns `base` with them applied. */
export function mergeLimits(base: Readonly<Limits>, overrides: Partial<Limits> | undefined): Readonly<Limits> {
  if (overrides === undefined) return base;
  checkLimits(overrides, 'limits');
  const limits = { ...base };
  for (const name of NAMES) limits[name] = overrides[name] ?? base[name];
  return limits;
}

/** For each limit that ends a run: its kind, its code, what happened, and what to do instead. */
const LIMIT_ERRORS = {
  timeoutMs: ['timeout', 'wall_time', 'The script did not finish in time', 'Do less, or run calls in Promise.all.'],
  cpuMs: [
    'timeout',
    'cpu_time',
    'The script computed for too long',
    'Look for an endless loop. The clock stands still between awaits, so wait with setTimeout.',
  ],
  memoryMb: ['memory', 'out_of_memory', 'The script ran out of memory', 'Hold less data at once.'],
  maxCalls: ['limit', 'too_many_calls', 'The script made too many tool calls', 'Ask for more in each call.'],
  maxTimers: ['limit', 'too_many_timers', 'The script set too many timers', 'Use fewer.'],
  maxSourceBytes: ['limit', 'source_too_large', 'The script is too long', 'Keep data out of its text.'],
  maxToolInputBytes: ['limit', 'input_too_large', "A tool's input is too large", 'Send it in parts.'],
  maxToolInputValues: ['limit', 'input_too_large', "A tool's input holds too many values", 'Send it in parts.'],
  maxAttachmentBytes: ['limit', 'attachments_too_large', 'The attached files are too large', 'Attach less.'],
  maxReturnBytes: ['limit', 'return_too_large', 'The returned value is too large', 'Return a summary.'],
  maxStateBytes: ['limit', 'state_too_large', 'The state is too large', 'Keep less in it.'],
  maxJournalBytes: ['limit', 'journal_too_large', 'The script moved too much data', 'Fetch, send and return less.'],
  maxStoredBytes: ['limit', 'record_too_large', 'The run holds too much data to be stored', 'Fetch and send less.'],
} satisfies Partial<Record<keyof Limits, [ErrorKind, string, string, string]>>;

export type HardLimit = keyof typeof LIMIT_ERRORS;

export function limitError(limit: HardLimit, limits: Readonly<Limits>, advice?: string): RunError {
  const [kind, code, problem, usualAdvice] = LIMIT_ERRORS[limit];
  return { kind, code, message: `${problem} (limits.${limit} is ${limits[limit]}). ${advice ?? usualAdvice}` };
}
