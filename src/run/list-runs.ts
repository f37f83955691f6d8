// Finds and erases runs in a store that has a log.
import { setImmediate } from 'node:timers/promises';
import { RunFailure } from '../core/errors.js';
import type { Approval } from '../core/result.js';
import { listApprovals } from '../journal/approval-ids.js';
import { isLeased } from '../journal/lease.js';
import { corruptRecordFailure, decodeHeader, type Header, hasExpired } from '../journal/record-codec.js';
import { computeRunKey, RunRepository } from '../journal/run-repository.js';
import { callStore } from '../journal/store-errors.js';
import { WRONG_KEY_MESSAGE } from '../store/cipher.js';
import { comparePositions } from '../store/listing.js';
import type { LogItem, LogQuery, RunLog, Store, StoredStatus } from '../store/store.js';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';

/** A run is 'interrupted' if its host stopped before it ended. `resume(runId, { decisions: {} })` finishes it. */
export type RunStatus = 'running' | 'paused' | 'interrupted' | 'ok' | 'error';

/** Times are ISO 8601 strings. */
export interface ListedRun {
  runId: string;
  status: RunStatus;
  createdAt: string;
  /** When the run was last saved. */
  updatedAt: string;
  /** When an unfinished run can no longer be resumed, or an ended one is removed. */
  expiresAt: string;
  /** The approvals that it waits for. */
  approvals: Approval[];
}

export interface RunPage<Run = ListedRun> {
  /** Newest first. */
  runs: Run[];
  /** Pass this to get the next page. It is absent on the last one. */
  cursor?: string;
}

export interface ListOptions {
  status?: RunStatus | undefined;
  /** The most runs on one page. Default 50, and at most 1,000. */
  limit?: number | undefined;
  cursor?: string | undefined;
}

export interface ListRunsOptions extends ListOptions {
  scopePrefix?: string | undefined;
}

/** Give exactly one of the two. */
export interface DeleteRunsOptions {
  scope?: string | undefined;
  scopePrefix?: string | undefined;
}

type ScopedRun = ListedRun & { /** Absent for a run with no scope. */ scope?: string };

export interface FoundRun {
  item: LogItem;
  header: Header;
  status: RunStatus;
}

export type ScopeFilter = Pick<LogQuery, 'scope' | 'scopePrefix'>;

export interface RunSearch<Run> {
  /** A run must match one of these. `{}` matches every run. */
  scopes: readonly ScopeFilter[];
  statuses?: readonly RunStatus[] | undefined;
  /** A further test, for what the store has no index of. */
  matches?: ((found: FoundRun) => boolean | Promise<boolean>) | undefined;
  describe(found: FoundRun): Promise<Run>;
  limit: number;
  cursor?: string | undefined;
  /** After about this long, the page ends with a cursor, even if it is not full. */
  maxMs?: number;
  /** Called for each run that is left out because it cannot be read. By default, each causes a process warning. */
  onUnreadable?(item: LogItem, failure: RunFailure): void;
}

/** What a run of each status may be stored as. A store does not know that a host has stopped or a pause has expired. */
const STORED_AS: Record<RunStatus, StoredStatus[]> = {
  running: ['running'],
  paused: ['paused'],
  interrupted: ['running'],
  ok: ['ok'],
  error: ['error', 'paused', 'running'],
};
export const STATUSES = Object.keys(STORED_AS) as RunStatus[];

const MAX_PAGE = 1000;
const MAX_BATCH = 500;

const LIST_OPTIONS: OptionChecks<ListOptions> = {
  status: is.matching((value) => STATUSES.includes(value as RunStatus), `one of ${STATUSES.join(', ')}`),
  limit: is.wholeNumber(1, MAX_PAGE),
  cursor: is.string,
};
const LIST_RUNS_OPTIONS: OptionChecks<ListRunsOptions> = { ...LIST_OPTIONS, scopePrefix: is.string };
const DELETE_RUNS_OPTIONS: OptionChecks<DeleteRunsOptions> = { scope: is.string, scopePrefix: is.string };

/** Lists the runs of every scope, for an operator. A run's id and scope are enough to resume it, so guard this list. */
export async function listRuns(store: Store, options: ListRunsOptions = {}): Promise<RunPage<ScopedRun>> {
  checkOptions('The options argument of listRuns', options, LIST_RUNS_OPTIONS);
  return loadPage(store, { scopePrefix: options.scopePrefix }, options);
}

export async function listScope(store: Store, scope: string | undefined, options: ListOptions): Promise<RunPage> {
  checkOptions('The options argument of list', options, LIST_OPTIONS);
  if (scope === undefined) {
    throw new TypeError(
      "list needs an executor with a scope. Without one, a run's id is all that anyone needs to resume it. " +
        'An operator can use listRuns(store).',
    );
  }
  const page = await loadPage(store, { scope }, options);
  return { ...page, runs: page.runs.map(({ scope: _scope, ...run }) => run) };
}

/** Erases every run of a scope, or of all scopes with a prefix, and returns how many there were. */
export async function deleteRuns(store: Store, options: DeleteRunsOptions): Promise<number> {
  checkOptions('The options argument of deleteRuns', options, DELETE_RUNS_OPTIONS);
  const { scope, scopePrefix } = options;
  // An unset variable must not erase everybody's runs.
  if ((scope === undefined) === (scopePrefix === undefined) || scopePrefix === '') {
    throw new TypeError('deleteRuns needs either a scope, or a scopePrefix that is not empty.');
  }
  const log = requireLog(store);
  let deleted = 0;
  for await (const batch of readBatches(log, [{ scope, scopePrefix }], { size: 100, maxSize: 100 })) {
    const removed = await Promise.all(batch.map(({ key }) => callStore(() => log.remove(key))));
    deleted += removed.filter(Boolean).length;
  }
  return deleted;
}

function requireLog(store: Store): RunLog {
  if (store?.log) return store.log;
  throw new TypeError(
    'This store cannot list runs, as it has no `log`. The memory, SQLite, Postgres and Redis stores can.',
  );
}

/**
 * Reads the runs that match any of the filters, newest first. Each batch is twice as large as the one before, up to
 * `maxSize`, so that a search which skips most runs makes few trips to the store.
 */
async function* readBatches(
  log: RunLog,
  filters: readonly Omit<LogQuery, 'limit' | 'after'>[],
  { size, maxSize, after }: { size: number; maxSize: number; after?: LogQuery['after'] },
): AsyncGenerator<LogItem[]> {
  for (let limit = size; ; limit = Math.max(limit, Math.min(limit * 2, maxSize))) {
    const lists = await Promise.all(filters.map((filter) => callStore(() => log.list({ ...filter, limit, after }))));
    const unique = new Map(lists.flat().map((item) => [item.key, item]));
    const batch = [...unique.values()].sort((a, b) => comparePositions(b, a)).slice(0, limit);
    yield batch;
    const last = batch.at(-1);
    if (!last || batch.length < limit) return;
    after = { createdAt: last.createdAt, key: last.key };
    // The memory and SQLite stores never wait, so a long search would otherwise block the event loop.
    await setImmediate();
  }
}

function loadPage(store: Store, scope: ScopeFilter, { status, limit = 50, cursor }: ListOptions) {
  const describe = (found: FoundRun) => describeRun(store, found);
  return searchRuns(store, { scopes: [scope], statuses: status && [status], limit, cursor, describe });
}

/** Returns one page of the runs that match. Throws `RunFailure` if the store fails. */
export async function searchRuns<Run>(store: Store, search: RunSearch<Run>): Promise<RunPage<Run>> {
  const { scopes, statuses, limit, matches, maxMs = Infinity, onUnreadable = warnOfUnreadable } = search;
  const deadline = performance.now() + maxMs;
  const stored = statuses ? [...new Set(statuses.flatMap((status) => STORED_AS[status]))] : [undefined];
  const filters = scopes.flatMap((scope) => stored.map((status) => ({ ...scope, status })));
  // One more run than the limit is read, to know whether there is another page.
  const batches = { size: limit + 1, maxSize: MAX_BATCH, after: parseCursor(search.cursor) };
  const runs: Run[] = [];
  let lastRead: LogItem | undefined;
  const endPage = ({ createdAt, key }: LogItem) => ({ runs, cursor: `${createdAt}.${key}` });

  /** One unreadable run must not hide all the others, so it is left out. Any other error is thrown. */
  function skipIfUnreadable(item: LogItem, error: unknown): undefined {
    if (!(error instanceof RunFailure) || error.error.kind !== 'refused') throw error;
    onUnreadable(item, error);
  }

  for await (const batch of readBatches(requireLog(store), filters, batches)) {
    const foundRuns = await Promise.all(
      batch.map((item) => readItem(store, item).catch((error) => skipIfUnreadable(item, error))),
    );
    // A batch that has been read gets its own time, or a slow store would give one run for each page.
    const batchDeadline = performance.now() + maxMs;
    for (const [index, found] of foundRuns.entries()) {
      if (lastRead && performance.now() > batchDeadline) return endPage(lastRead);
      try {
        // `matches` and `describe` may load the whole run, so they are called for one run at a time.
        if (found && (statuses?.includes(found.status) ?? true) && (!matches || (await matches(found)))) {
          if (lastRead && runs.length === limit) return endPage(lastRead);
          runs.push(await search.describe(found));
        }
      } catch (error) {
        skipIfUnreadable(batch[index] as LogItem, error);
      }
      lastRead = batch[index];
    }
    if (lastRead && batch.length > limit && performance.now() > deadline) return endPage(lastRead);
  }
  return { runs };
}

export const CURSOR = /^(\d{1,15})\.([\w-]{1,100})$/;

function parseCursor(cursor: string | undefined): LogQuery['after'] {
  if (cursor === undefined) return undefined;
  const [, createdAt, key] = CURSOR.exec(cursor) ?? [];
  if (key === undefined) throw new TypeError('cursor must be the cursor of an earlier page.');
  return { createdAt: Number(createdAt), key };
}

async function readItem(store: Store, item: LogItem): Promise<FoundRun> {
  if (item.header === '') throw corruptRecordFailure(WRONG_KEY_MESSAGE);
  const { header } = decodeHeader(item.header);
  // The scope is stored in plain, so it is checked: an altered one must not show a run to another tenant.
  if (!header || computeRunKey(item.scope, header.runId) !== item.key) {
    throw corruptRecordFailure("Its scope in the store's index is not its own.");
  }
  return { item, header, status: await findStatus(store, item, header) };
}

async function findStatus(store: Store, { key, status, header: text }: LogItem, header: Header): Promise<RunStatus> {
  if (status === 'ok' || status === 'error') return status;
  if (hasExpired(header)) return 'error';
  if (status === 'paused') return status;
  if (await isLeased(store, key)) return 'running';
  // Its host may have saved it and released the lease since the list was read.
  return (await callStore(() => store.get(key)))?.value === text ? 'interrupted' : 'running';
}

export async function describeRun(store: Store, { item, header, status }: FoundRun): Promise<ScopedRun> {
  const { runId } = header;
  const scope = item.scope ?? undefined;
  const hasEnded = status === 'ok' || status === 'error';
  return {
    runId,
    ...(scope !== undefined && { scope }),
    status,
    createdAt: new Date(header.createdAt).toISOString(),
    updatedAt: new Date(header.updatedAt).toISOString(),
    expiresAt: new Date(header.expiresAt).toISOString(),
    approvals: hasEnded ? [] : (header.approvals ?? (await loadApprovals(new RunRepository(store, scope, runId)))),
  };
}

async function loadApprovals(repository: RunRepository): Promise<Approval[]> {
  const saved = await repository.load();
  return saved && saved.status !== 'ended' ? listApprovals(saved.state) : [];
}

function warnOfUnreadable({ key }: LogItem, failure: RunFailure): void {
  const detail = `${key}: ${failure.message}`;
  process.emitWarning('A stored run was left out of a list.', { code: 'GLOVEBOX_STORE', detail });
}
