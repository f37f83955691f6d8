// The guest's only way out. The worker's callbacks stay in this module, and only strings pass through them.
// A script may rewrite any built-in, so this file uses none that it did not capture first.
import type { GuestLimits, GuestReport, Report } from '../protocol.js';

export interface Callbacks {
  report(fields: string, text: string): void;
  /** Asks the worker to call `finish` once the current step is over. */
  settled(): void;
  /** Gives the source of a pack of globals. */
  load(pack: string): string;
}

export const { parse, stringify } = JSON;

let callbacks: Callbacks;
let open = true;

export let limits: GuestLimits;

export function connect(given: Callbacks): void {
  callbacks = given;
}

export function setLimits(given: GuestLimits): void {
  limits = given;
}

export function report(fields: GuestReport, text = ''): void {
  // With no prototype, it cannot inherit a toJSON.
  if (open && typeof text === 'string') callbacks.report(stringify({ __proto__: null, ...fields }), text);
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
