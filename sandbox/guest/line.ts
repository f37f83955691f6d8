// The guest's only way out. The worker's callbacks stay in this module, and only strings pass through them.
// A script may rewrite any built-in, so this file uses none that it did not capture first.
import type { GuestLimits, GuestReport, Report } from '../protocol.js';

export interface Callbacks {
  report(fields: string, text: string): void;
  /** Returns once the worker has passed on every earlier report. */
  drain(): void;
  /** Asks the worker to call `finish` once the current step is over. */
  settled(): void;
  /** Gives the source of a pack of globals. */
  load(pack: string): string;
}

export const { parse, stringify } = JSON;

/** Reports wait in the worker until the host reads them, so a script may be only this far ahead. */
const MAX_UNDRAINED_CHARS = 1e6;

let callbacks: Callbacks;
let open = true;
let undrainedChars = 0;

export let limits: GuestLimits;

export function connect(given: Callbacks): void {
  callbacks = given;
}

export function setLimits(given: GuestLimits): void {
  limits = given;
}

export function report(fields: GuestReport, text = ''): void {
  if (!open || typeof text !== 'string') return;
  if (undrainedChars > MAX_UNDRAINED_CHARS) {
    callbacks.drain();
    undrainedChars = 0;
  }
  // With no prototype, it cannot inherit a toJSON.
  const head = stringify({ __proto__: null, ...fields });
  undrainedChars += head.length + text.length;
  callbacks.report(head, text);
}

/** Nothing that the script does afterwards is heard. */
export function reportLast(fields: GuestReport, text?: string): void {
  report(fields, text);
  open = false;
}

export function exceed(limit: Report<'exceeded'>['limit']): void {
  reportLast({ type: 'exceeded', limit });
}

export function askToFinish(): void {
  if (open) callbacks.settled();
}

export function loadPack(pack: string): string {
  return callbacks.load(pack);
}
