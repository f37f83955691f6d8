// The page of one run.
import { useMemo, useState } from 'preact/hooks';
import type { Log } from '../../../core/result.js';
import type { RunView } from '../../api-types.js';
import type { RunAddress } from '../../links.js';
import { type ApiError, events, get, post } from '../api.js';
import { GuardedButton } from '../approvals/guarded-button.js';
import { ApprovalList } from '../approvals/list.js';
import { JsonValue, ScrollBox } from '../components/code.js';
import { Empty, Loaded } from '../components/states.js';
import { Text, User } from '../components/text.js';
import { Badge, Paged, RUN_STATUSES, Section, Time } from '../components/widgets.js';
import { formatDuration, formatNumber } from '../format.js';
import { formatFragment } from '../router.js';
import { useReadOnlyReason } from '../session.js';
import { REFRESH_MS, useResource } from '../use-resource.js';
import { Calls } from './calls.js';
import { Decisions } from './decisions.js';
import { Files } from './files.js';
import { Script } from './script.js';

const LOGS_PER_PAGE = 100;

export function RunPage({ runId, scope }: RunAddress) {
  const run = useResource<RunView>(
    [runId, scope],
    async (signal, previous) =>
      (await get<RunView | null>('run', { id: runId, scope, version: previous?.version }, signal)) ??
      (previous as RunView),
    (data) => (data?.status === 'ok' || data?.status === 'error' ? undefined : REFRESH_MS),
  );
  if (!run.data && run.error?.failure.code === 'unknown_run') {
    return (
      <Empty title="There is no such run">
        It may have expired, or belong to a user whose runs you cannot see. <a href="#/runs">Go to the runs</a>
      </Empty>
    );
  }
  return <Loaded resource={run}>{(data) => <Run run={data} />}</Loaded>;
}

function Run({ run }: { run: RunView }) {
  const { runId, scope, status, result, files } = run;
  const waiting = useMemo(
    () => (result.status === 'paused' ? result.approvals.map((approval) => ({ run: { runId, scope }, approval })) : []),
    [result],
  );
  return (
    <>
      <div class="heading">
        <h1>
          Run <Text>{runId.slice(0, 8)}</Text>
        </h1>
        <Badge {...RUN_STATUSES[status]} />
      </div>
      <Facts run={run} />
      {result.status === 'error' && (
        <div class="notice bad run-error">
          <strong class="mono">
            <Text>{result.error.code}</Text>
          </strong>
          {result.error.line !== undefined && ` at line ${result.error.line}`}
          <p class="lines">
            <Text>{result.error.message}</Text>
          </p>
        </div>
      )}
      {status === 'interrupted' && <Interrupted run={run} />}
      <ApprovalList waiting={waiting} />
      <div class="columns">
        <Script result={result} />
        {result.status === 'ok' && (
          <Section title="Result">
            {result.value === undefined ? (
              <p class="none">The script returned nothing.</p>
            ) : (
              <JsonValue value={result.value} label="Returned value" />
            )}
          </Section>
        )}
      </div>
      <Calls run={run} />
      <Decisions calls={result.calls} />
      {result.logs.length > 0 && <Logs logs={result.logs} />}
      {files.length > 0 && <Files run={run} />}
    </>
  );
}

function Facts({ run: { runId, scope, createdAt, result } }: { run: RunView }) {
  const user = <User scope={scope} />;
  const facts = {
    User: scope ? <a href={formatFragment('runs', { scope })}>{user}</a> : user,
    Started: createdAt && <Time iso={createdAt} />,
    Expires: result.status === 'paused' && <Time iso={result.expiresAt} />,
    'Run time': formatDuration(result.timings.totalMs),
    CPU: formatDuration(result.timings.cpuMs),
    Calls: formatNumber(result.calls.length),
    ID: (
      <span class="mono">
        <Text>{runId}</Text>
      </span>
    ),
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Interrupted({ run: { runId, scope } }: { run: RunAddress }) {
  const isReadOnly = useReadOnlyReason() !== undefined;
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState('');

  async function resume(): Promise<void> {
    setSending(true);
    setProblem('');
    await post('decide', { runId, scope, decisions: {} }).catch(({ message }: ApiError) => setProblem(message));
    setSending(false);
    events.dispatchEvent(new Event('changed'));
  }

  return (
    <div class="notice warn spread">
      <p>
        The server that ran this script stopped before it ended. Resuming finishes it, and sends no write twice, unless
        the tool is idempotent.{' '}
        <strong role="alert">
          <Text>{problem}</Text>
        </strong>
      </p>
      {!isReadOnly && (
        <GuardedButton isBlocked={isSending} onPress={resume}>
          Resume
        </GuardedButton>
      )}
    </div>
  );
}

function Logs({ logs }: { logs: Log[] }) {
  return (
    <Section title="Logs" count={logs.length}>
      <Paged items={logs} size={LOGS_PER_PAGE}>
        {(page, start) => (
          <ScrollBox key={start} label="Log lines">
            <div class="logs">
              {page.map(({ level, message }) => (
                <p class={`log ${level}`}>
                  <span>{level}</span>
                  <Text>{message}</Text>
                </p>
              ))}
            </div>
          </ScrollBox>
        )}
      </Paged>
    </Section>
  );
}
