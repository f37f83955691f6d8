// The live list of runs, with its filters.
import { useState } from 'preact/hooks';
import type { ListPage, RunRow } from '../api-types.js';
import { formatRunFragment } from '../links.js';
import { Empty, Loaded, Loading, UnreadableRuns } from './components/states.js';
import { Text, User } from './components/text.js';
import { Badge, CursorLinks, Filter, RUN_STATUSES, Time } from './components/widgets.js';
import { formatNumber } from './format.js';
import { formatFragment, replaceAddress } from './router.js';
import { loadPage, REFRESH_MS, useResource } from './use-resource.js';

const TOOLS_SHOWN = 3;

export function RunsPage({ params }: { params: Record<string, string | undefined> }) {
  const { status, scope, tool, cursor } = params;
  const filters = { status, scope, tool };
  const key = JSON.stringify([filters, cursor]);
  /** What a long search has found so far. */
  const [progress, setProgress] = useState<{ key: string; runs: RunRow[] }>();
  const list = useResource<ListPage<RunRow>>(
    key,
    (signal) => loadPage<RunRow>('runs', { ...filters, cursor }, signal, ({ runs }) => setProgress({ key, runs })),
    () => REFRESH_MS,
  );
  const change = (name: string) => (value: string) => replaceAddress('runs', { ...filters, [name]: value });
  const isSearching = !list.data && !list.error && progress?.key === key;

  return (
    <>
      <div class="heading">
        <h1>Runs</h1>
        {list.data && !list.error && <span class="live">Live</span>}
      </div>
      <search class="filters">
        <label>
          Status
          <select value={status ?? ''} onChange={(event) => change('status')(event.currentTarget.value)}>
            <option value="">All</option>
            {Object.entries(RUN_STATUSES).map(([value, { label }]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
        </label>
        <Filter label="User" hint="Name or prefix*" value={scope} onChange={change('scope')} />
        <Filter label="Tool" hint="Any part of module.tool" value={tool} onChange={change('tool')} />
      </search>
      {isSearching ? (
        <>
          {progress.runs.length > 0 && <RunTable runs={progress.runs} />}
          <Loading>Searching older runs…</Loading>
        </>
      ) : (
        <Loaded resource={list}>
          {({ runs, cursor: next, unreadable }) => (
            <>
              <UnreadableRuns count={unreadable} />
              {runs.length > 0 ? (
                <RunTable runs={runs} />
              ) : (
                unreadable === 0 && <NoRuns isFiltered={Boolean(status || scope || tool || cursor)} />
              )}
              <CursorLinks
                newest={cursor && formatFragment('runs', filters)}
                older={next && formatFragment('runs', { ...filters, cursor: next })}
              />
            </>
          )}
        </Loaded>
      )}
    </>
  );
}

function NoRuns({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty title="No runs match">
      <a href="#/runs">Show all runs</a>
    </Empty>
  ) : (
    <Empty title="No runs yet">
      A run appears here once it is stored. To store every run, and not only those that pause, fail or write, turn on{' '}
      <code>history</code>.
    </Empty>
  );
}

function RunTable({ runs }: { runs: RunRow[] }) {
  return (
    <div class="card">
      <table class="runs">
        <thead>
          <tr>
            <th>Status</th>
            <th>Run</th>
            <th>User</th>
            <th>Tools</th>
            <th>Calls</th>
            <th>Started</th>
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <Row key={formatRunFragment(run)} run={run} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Row({ run }: { run: RunRow }) {
  const { runId, scope, status, tools, toolCount, calls, errorCode, createdAt } = run;
  return (
    <tr>
      <td>
        <Badge {...RUN_STATUSES[status]} />
      </td>
      <td class="clip">
        <a class="mono row-link" href={formatRunFragment(run)}>
          <Text>{runId.slice(0, 8)}</Text>
        </a>
      </td>
      <td class="clip">
        <User scope={scope} />
      </td>
      <td>
        <div class="chips">
          {errorCode && (
            <span class="chip bad">
              <Text>{errorCode}</Text>
            </span>
          )}
          {tools.slice(0, TOOLS_SHOWN).map((tool) => (
            <span class="chip">
              <Text>{tool}</Text>
            </span>
          ))}
          {toolCount > TOOLS_SHOWN && <span class="muted">+{toolCount - TOOLS_SHOWN}</span>}
        </div>
      </td>
      <td>{formatNumber(calls)}</td>
      <td>
        <Time iso={createdAt} />
      </td>
    </tr>
  );
}
