// Turns a run into the texts that a store holds, and back.
//
// The value at a run's key is its header: `glovebox <format> <checksum>`, a newline, and JSON. The header is small, and
// each save replaces it. The run itself is in the log's entries, which format-2.ts defines. A store with no log holds a
// single entry in the same value, on a line after the header. In format 1, the JSON is the whole run.
import { RunFailure, refused } from '../core/errors.js';
import { type Limits, limitError } from '../core/limits.js';
import type { Approval } from '../core/result.js';
import { parseInSlices } from '../modules/large-json/parse.js';
import { randomId, sha256, sha256InSteps } from '../util/hash.js';
import { measureValue } from '../util/json-size.js';
import { runAsLastSlice, runAsSlice, runInSlices } from '../util/time-slicer.js';
import { listApprovals } from './approval-ids.js';
import { fromFormat1, type StoredRun } from './format-1.js';
import { type Cursor, createCursor, type Entry, readEntries, writeProgress, writeResult } from './format-2.js';
import { buildOverview, type RunOverview } from './run-overview.js';
import type { EndedRun, SavedRun } from './run-state.js';
import { measureStoredBytes, serializeEntry } from './serialize-entry.js';

/** The format that is written. Every earlier one must stay readable: see CONTRIBUTING.md. */
const FORMAT = 2;
const CHECKSUM_LENGTH = 16;
/** A save before a write may exceed the limit by 12.5%, so that a run which only just fitted has room for decisions. */
const CHECKPOINT_HEADROOM = 9 / 8;
/** Larger approvals stay out of the header, so that a page of headers stays small. */
const MAX_HEADER_APPROVAL_CHARS = 16_000;
const MAX_HEADER_OVERVIEW_CHARS = 4000;

/** This is stored, so its keys cannot change. Times are in milliseconds since 1970. */
export interface Header {
  /** Different for every save, so that a host can recognise its own after a timeout. */
  saveId: string;
  runId: string;
  status: SavedRun['status'];
  createdAt: number;
  updatedAt: number;
  /** When an unfinished run can no longer be resumed, or an ended one is removed. */
  expiresAt: number;
  /** Set if the run is kept as history. */
  keepMs?: number | undefined;
  /** The host memory that the run takes once it is loaded. */
  journalBytes: number;
  /** Left out if they are large, or if the run is still going. They are then found in the entries. */
  approvals?: Approval[] | undefined;
  /** Left out if it is large, if the run is still going, and by earlier releases. */
  overview?: RunOverview | undefined;
  /** What the entries count towards `maxStoredBytes`. */
  bytes: number;
  /** A hash chain over the entries. It shows if any was altered, dropped, moved or taken from another record. */
  digest: string;
}

/**
 * Whether an unfinished run can no longer be resumed, and is kept only as history. Without history, the store itself
 * removes the run at that time.
 */
export function hasExpired({ keepMs, expiresAt }: Header): boolean {
  return keepMs !== undefined && expiresAt <= Date.now();
}

/** The end of a run's log, from which the next entry goes on. */
export interface LogEnd extends Pick<Header, 'bytes' | 'digest'> {
  entries: number;
  cursor: Cursor;
}

export interface EncodedRecord {
  header: string;
  entry: string;
  /** 0 if the entry holds the whole run, and replaces any earlier ones. */
  position: number;
  end: LogEnd | undefined;
}

const extendDigest = async (digest: string, entry: string) =>
  sha256(digest + (await runInSlices(sha256InSteps(entry)))).slice(0, 32);
const computeChecksum = (json: string) => sha256(json).slice(0, CHECKSUM_LENGTH);

/**
 * Encodes the run, as it is at the moment of the call, as the entry that follows `after`. Without `after`, the entry
 * holds the whole run. Throws `RunFailure` as soon as the record is too large.
 */
export async function encodeRecord(
  run: SavedRun,
  after: LogEnd | undefined,
  limits: Readonly<Limits>,
  times: Pick<Header, 'createdAt' | 'expiresAt' | 'keepMs'>,
): Promise<EncodedRecord> {
  const { state } = run;
  const { runId, code } = run.status === 'ended' ? run.summary : run.state;
  const previous = state && after;
  const ended = run.status === 'ended' ? run : undefined;
  const entry = state ? writeProgress(state, previous?.cursor, ended) : writeResult(run as EndedRun);
  const cursor = state && createCursor(state, previous?.cursor);
  const approvals = selectHeaderApprovals(run, cursor);
  const overview = selectHeaderOverview(run);
  const journalBytes = state?.journalBytes ?? 0;

  // The script's text does not count, because `maxSourceBytes` bounds it.
  const usedBytes = previous?.bytes ?? -(await measureStoredBytes(code));
  const maxBytes = limits.maxStoredBytes * (run.status === 'running' ? CHECKPOINT_HEADROOM : 1);
  const serialized = await serializeEntry(entry, maxBytes - usedBytes);
  if (!serialized) throw new RunFailure(limitError('maxStoredBytes', limits));

  const digest = await extendDigest(previous?.digest ?? '', serialized.text);
  const bytes = usedBytes + serialized.bytes;
  const header: Header = {
    saveId: randomId(),
    runId,
    status: run.status,
    ...times,
    updatedAt: Date.now(),
    journalBytes,
    approvals,
    overview,
    bytes,
    digest,
  };
  const json = JSON.stringify(header);
  const position = previous?.entries ?? 0;
  return {
    header: `glovebox ${FORMAT} ${computeChecksum(json)}\n${json}`,
    entry: serialized.text,
    position,
    end: cursor && { entries: position + 1, cursor, bytes, digest },
  };
}

function selectHeaderApprovals(run: SavedRun, cursor: Cursor | undefined): Approval[] | undefined {
  const waiting = [...(cursor?.unfinished.values() ?? [])].filter(({ phase }) => phase === 'awaiting-approval');
  if (waiting.length === 0) return [];
  if (run.status !== 'paused') return undefined;
  const approvals = listApprovals({ runId: run.state.runId, calls: waiting });
  return measureValue(approvals, MAX_HEADER_APPROVAL_CHARS).chars > MAX_HEADER_APPROVAL_CHARS ? undefined : approvals;
}

/** A run that is still going gets none, because it is saved at every write, and an overview reads all its calls. */
function selectHeaderOverview(run: SavedRun): RunOverview | undefined {
  if (run.status === 'running') return undefined;
  const overview = buildOverview(run);
  return JSON.stringify(overview).length > MAX_HEADER_OVERVIEW_CHARS ? undefined : overview;
}

/** Splits a stored value into its parts. Throws `RunFailure` if it comes from a later release. */
function splitValue(value: string): { format: number; checksum: string | undefined; json: string; entry?: string } {
  const [firstLine = '', digits, checksum] = /^glovebox (\d+) (\w+)\n/.exec(value) ?? [];
  const format = Number(digits);
  if (format > FORMAT) {
    throw new RunFailure(refused('newer_record', `The run was stored by a newer Glovebox, in format ${format}.`));
  }
  const end = format === FORMAT ? value.indexOf('\n', firstLine.length) : -1;
  if (end === -1) return { format, checksum, json: value.slice(firstLine.length) };
  return { format, checksum, json: value.slice(firstLine.length, end), entry: value.slice(end + 1) };
}

/** Reads what it can of a run without decoding all of it. Format 1 has no header. Throws `RunFailure`. */
export function decodeHeader(value: string): { hasEnded: boolean; header?: Header } {
  const { format, checksum, json } = splitValue(value);
  if (format === 1) return { hasEnded: json.startsWith('{"status":"ended"') };
  if (computeChecksum(json) !== checksum) throw corruptRecordFailure('Its checksum does not match.');
  const header = JSON.parse(json) as Header;
  return { hasEnded: header.status === 'ended', header };
}

export interface DecodedRecord {
  run: SavedRun;
  header?: Header;
  /** Set if more entries can be appended to this record. */
  end?: LogEnd | undefined;
}

/** Throws `RunFailure` if the record is damaged, or comes from a later release. */
export async function decodeRecord(value: string, logEntries: readonly string[] = []): Promise<DecodedRecord> {
  const { header } = decodeHeader(value);
  const { checksum, json, entry } = splitValue(value);
  if (!header) {
    const isIntact = await runAsSlice(() => computeChecksum(json) === checksum);
    if (!isIntact) throw corruptRecordFailure('Its checksum does not match.');
    return { run: await fromFormat1(await runAsLastSlice(() => JSON.parse(json) as StoredRun)) };
  }

  const texts = entry === undefined ? logEntries : [entry];
  if (texts.length === 0) throw corruptRecordFailure('It was saved in a log, which this store does not offer.');
  let digest = '';
  for (const text of texts) digest = await extendDigest(digest, text);
  if (digest !== header.digest) throw corruptRecordFailure('Its entries do not match their checksum.');

  const entries: Entry[] = [];
  for (const text of texts) entries.push(await parseInSlices<Entry>(text));
  const run = await readEntries(entries);
  if ('status' in run) return { run, header };
  const expiresAt = new Date(header.expiresAt).toISOString();
  return {
    run: { status: header.status === 'running' ? 'running' : 'paused', expiresAt, state: run },
    header,
    end:
      entry === undefined
        ? { entries: texts.length, cursor: createCursor(run), bytes: header.bytes, digest }
        : undefined,
  };
}

export function corruptRecordFailure(detail: string): RunFailure {
  return new RunFailure(
    refused('corrupt_record', `The run's stored record cannot be read, and was left as it is. ${detail}`),
  );
}
