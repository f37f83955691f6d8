// The list of runs, and the inbox of approvals.
import { LRUCache } from 'lru-cache';
import { RunFailure, UNKNOWN_RUN } from '../../core/errors.js';
import type { Approval } from '../../core/result.js';
import { buildOverview, type RunOverview } from '../../journal/run-overview.js';
import { RunRepository } from '../../journal/run-repository.js';
import { CURSOR, describeRun, type FoundRun, type RunSearch, STATUSES, searchRuns } from '../../run/list-runs.js';
import type { Store } from '../../store/store.js';
import { measureValue } from '../../util/json-size.js';
import { selectScopes } from '../access.js';
import type { ListPage, RunRow, WaitingRun } from '../api-types.js';
import { badRequest } from '../http.js';
import type { Route, RouteContext } from './route.js';

const RUNS_PER_PAGE = 50;
/** Tools have no index, so a search for one reads every header. It answers in parts, and the page asks for the next. */
const MAX_SEARCH_MS = 300;
const MAX_TOOLS_PER_ROW = 10;
/** The inbox shows this much of one run. The run's own page has the rest. */
const MAX_INBOX_APPROVALS = 25;
const MAX_INBOX_CHARS = 50_000;

/** The overviews of runs whose headers have none, by `saveId`. Without it, each refresh would load those runs again. */
const loadedOverviews = new LRUCache<string, RunOverview>({
  maxSize: 16 * 2 ** 20,
  sizeCalculation: ({ tools }) => 100 + tools.join().length,
});

async function findOverview(store: Store, { item, header }: FoundRun): Promise<RunOverview> {
  const known = header.overview ?? loadedOverviews.get(header.saveId);
  if (known) return known;
  const run = await new RunRepository(store, item.scope ?? undefined, header.runId).load();
  if (!run) throw new RunFailure(UNKNOWN_RUN);
  const overview = buildOverview(run);
  loadedOverviews.set(header.saveId, overview);
  return overview;
}

async function search<Run>(
  { params, identity, options }: RouteContext,
  filters: Pick<RunSearch<Run>, 'statuses' | 'matches' | 'describe'>,
): Promise<ListPage<Run>> {
  const cursor = params.get('cursor') ?? undefined;
  if (cursor !== undefined && !CURSOR.test(cursor)) throw badRequest('The cursor is not that of an earlier page.');
  const scopes = selectScopes(identity, params.get('scope') || undefined);
  let unreadable = 0;
  const page = await searchRuns(options.store, {
    ...filters,
    scopes,
    cursor,
    limit: RUNS_PER_PAGE,
    maxMs: MAX_SEARCH_MS,
    // The page reports these. A warning for each, on every refresh, would flood the host's log.
    onUnreadable(_item, { error }) {
      if (error !== UNKNOWN_RUN) unreadable++;
    },
  });
  return { ...page, unreadable };
}

export const getRuns: Route<ListPage<RunRow>> = (context) => {
  const { params, options } = context;
  const status = STATUSES.find((each) => each === params.get('status'));
  if (params.get('status') && !status) throw badRequest(`The status must be one of ${STATUSES.join(', ')}.`);
  const wantedTool = params.get('tool')?.toLowerCase();

  return search(context, {
    statuses: status && [status],
    async matches(found) {
      if (!wantedTool) return true;
      const { tools } = await findOverview(options.store, found);
      return tools.some((tool) => tool.toLowerCase().includes(wantedTool));
    },
    async describe(found) {
      const { item, header } = found;
      const { tools, calls, errorCode } = await findOverview(options.store, found);
      return {
        runId: header.runId,
        scope: item.scope ?? undefined,
        status: found.status,
        createdAt: new Date(header.createdAt).toISOString(),
        tools: tools.slice(0, MAX_TOOLS_PER_ROW),
        toolCount: tools.length,
        calls,
        // A run that is listed as an error but never ended was not resumed in time.
        errorCode: found.status === 'error' && header.status !== 'ended' ? 'expired' : errorCode,
      };
    },
  });
};

export const getInbox: Route<ListPage<WaitingRun>> = (context) =>
  search(context, {
    // A run that is acting on one decision is not paused, but may still wait for others.
    statuses: ['paused', 'running', 'interrupted'],
    matches: ({ header }) => header.approvals?.length !== 0,
    async describe(found) {
      const { runId, scope, createdAt, expiresAt, approvals } = await describeRun(context.options.store, found);
      const shown = selectForInbox(approvals);
      return { runId, scope, createdAt, expiresAt, approvals: shown, omitted: approvals.length - shown.length };
    },
  });

function selectForInbox(approvals: readonly Approval[]): Approval[] {
  let chars = 0;
  return approvals.slice(0, MAX_INBOX_APPROVALS).filter((approval) => {
    chars += measureValue(approval, MAX_INBOX_CHARS).chars;
    return chars <= MAX_INBOX_CHARS;
  });
}
