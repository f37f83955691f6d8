// The inbox: the calls of all runs that wait for a decision.
import { useMemo } from 'preact/hooks';
import type { ListPage, WaitingRun } from '../../api-types.js';
import { formatRunFragment } from '../../links.js';
import { Empty, Loaded, UnreadableRuns } from '../components/states.js';
import { Text, User } from '../components/text.js';
import { CursorLinks } from '../components/widgets.js';
import { formatCount } from '../format.js';
import { formatFragment } from '../router.js';
import { loadPage, REFRESH_MS, useResource } from '../use-resource.js';
import { ApprovalList } from './list.js';

export function InboxPage({ cursor }: { cursor: string | undefined }) {
  const inbox = useResource(
    [cursor],
    (signal) => loadPage<WaitingRun>('inbox', { cursor }, signal),
    () => REFRESH_MS,
  );
  return (
    <>
      <div class="heading">
        <h1>Approvals</h1>
        {inbox.data && !inbox.error && <span class="live">Live</span>}
      </div>
      <Loaded resource={inbox}>{(page) => <Inbox page={page} isFirstPage={!cursor} />}</Loaded>
    </>
  );
}

function Inbox({ page, isFirstPage }: { page: ListPage<WaitingRun>; isFirstPage: boolean }) {
  const { runs, cursor, unreadable } = page;
  // The oldest come first, since new ones are added at the end.
  const waiting = useMemo(
    () => runs.toReversed().flatMap(({ approvals, ...run }) => approvals.map((approval) => ({ run, approval }))),
    [runs],
  );
  const oldest = runs.at(-1)?.createdAt ?? '';
  const partial = runs.filter(({ omitted }) => omitted > 0);
  return (
    <>
      <UnreadableRuns count={unreadable} />
      <ApprovalList
        waiting={waiting}
        isOffPage={({ run: { createdAt = '' } }) => cursor !== undefined && createdAt <= oldest}
        empty={
          partial.length === 0 &&
          unreadable === 0 && (
            <Empty title="Nothing is waiting">When the policy asks about a call, it appears here by itself.</Empty>
          )
        }
      />
      {partial.map((run) => (
        <p key={formatRunFragment(run)} class="notice warn">
          <a href={formatRunFragment(run)}>
            Run <Text>{run.runId.slice(0, 8)}</Text>
          </a>{' '}
          of <User scope={run.scope} /> has {formatCount(run.omitted, 'approval')} that did not fit here. Open the run
          to decide.
        </p>
      ))}
      <CursorLinks
        newest={isFirstPage ? undefined : '#/approvals'}
        older={cursor && formatFragment('approvals', { cursor })}
      />
    </>
  );
}
