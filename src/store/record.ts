// The form in which a run is stored. Whatever a release has stored, every later one must open:
// change the form only with a new FORMAT, and a migration from the old one in `decodeRecord`.
import { sha256 } from '../crypto.js';
import type { RunOutcome } from '../result.js';
import { callNumber } from '../run/calls.js';
import type { Account, RunData } from '../run/data.js';
import { RunFailure, refused } from '../run/errors.js';
import type { Lineage } from '../run/ledger.js';
import { parsePayload } from '../run/payload.js';

const FORMAT = 1;

export type RunRecord =
  | {
      status: 'paused';
      expiresAt: string;
      /** It was stored ahead of a write, so there may be work to do even with no new decision. */
      midway: boolean;
      data: RunData;
    }
  | { status: 'ended'; outcome: RunOutcome; account: Account; lineage: Lineage };

const checksum = (body: string) => sha256(body).slice(0, 16);

/** `glovebox <format> <checksum>`, a newline, and JSON. */
export function encodeRecord(record: RunRecord): string {
  const body = JSON.stringify(record.status === 'paused' ? { ...record, data: withoutOutputs(record.data) } : record);
  return `glovebox ${FORMAT} ${checksum(body)}\n${body}`;
}

export function decodeRecord(text: string): RunRecord {
  const [head = '', format, expected] = /^glovebox (\d+) (\w+)\n/.exec(text) ?? [];
  if (Number(format) > FORMAT) {
    throw new RunFailure(refused('newer_record', `The run was stored by a newer Glovebox, in format ${format}.`));
  }
  const body = text.slice(head.length);
  if (checksum(body) !== expected) throw corruptRecord('Its checksum does not match.');
  const record = JSON.parse(body) as RunRecord;
  if (record.status === 'paused') restoreOutputs(record.data);
  return record;
}

export function corruptRecord(detail: string): RunFailure {
  return new RunFailure(
    refused('corrupt_record', `The run's stored record cannot be read, and was left as it is. ${detail}`),
  );
}

/** The journal has them already. */
function withoutOutputs(data: RunData): RunData {
  return { ...data, calls: data.calls.map((call) => ({ ...call, record: { ...call.record, output: undefined } })) };
}

function restoreOutputs({ calls, journal }: RunData): void {
  const replies = new Map(journal.events.filter(({ type }) => type === 'resolve').map(({ id, text }) => [id, text]));
  for (const { record } of calls) {
    const output = parsePayload(replies.get(callNumber(record)) ?? '');
    if (output !== undefined) record.output = output;
  }
}
