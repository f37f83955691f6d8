// Defines what a tool returns in place of the bare body, when its input has `withResponse: true`.
import type { Overload } from '../../../declarations/index.js';
import { isRecord } from '../../../sandbox/json.js';

export interface FullResponse {
  status: number;
  headers: Record<string, string>;
  body: unknown;
  next: object | null;
}

export const FULL_RESPONSE_OVERLOAD: Overload = {
  name: 'WithResponse',
  comment:
    'With `withResponse: true`, a tool also returns the status and the headers, whose names are in lower case. ' +
    'If a Link header names a next page, `next` is the input that gets it from the same tool.',
  signature:
    '(input: Input & { withResponse: true }): Promise<{ status: number; headers: { [name: string]: string }; ' +
    'body: Output; next: (Input & { withResponse: true }) | null }>',
};

/** An output schema sees only the result and not the input, so it tells a full response by its fields. */
export function isFullResponse(value: unknown): value is FullResponse {
  // The first test spares a large dictionary the listing of its keys.
  return isRecord(value) && 'headers' in value && Object.keys(value).join() === 'status,headers,body,next';
}
