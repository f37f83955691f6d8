// The timeline of a run's calls. A call's input and result are loaded when it is opened.
import { useMemo, useState } from 'preact/hooks';
import type { CallRecord } from '../../../core/result.js';
import type { CallRow, RunView } from '../../api-types.js';
import { get } from '../api.js';
import { JsonValue } from '../components/code.js';
import { Loaded } from '../components/states.js';
import { Text } from '../components/text.js';
import { Badge, Disclosure, Paged, Section, type Tone } from '../components/widgets.js';
import { formatDuration, formatToolName } from '../format.js';
import { useResource } from '../use-resource.js';
import { DecisionText } from './decisions.js';

const CALLS_PER_PAGE = 50;
/** With no more calls than this, filters would only be in the way. */
const FEW_CALLS = 10;

const KINDS: Record<string, (call: CallRow) => boolean> = {
  'All calls': () => true,
  Writes: ({ write }) => write,
  Failed: ({ outcome }) => outcome === 'failed',
  Decided: ({ decision }) => decision !== undefined,
};

const EFFECTS = {
  none: 'The call had no effect.',
  done: 'The call took effect.',
  unknown: 'Nobody can tell whether the call took effect.',
};

export function Calls({ run }: { run: RunView }) {
  const { result } = run;
  const { calls } = result;
  const [kind, setKind] = useState('All calls');
  const [query, setQuery] = useState('');
  const matching = useMemo(() => {
    const toText = (call: CallRow) => `${call.id} ${formatToolName(call)} ${call.preview}`.toLowerCase();
    return calls.filter((call) => KINDS[kind]?.(call) && toText(call).includes(query.toLowerCase()));
  }, [calls, kind, query]);
  const endMs = calls.reduce((end, { startMs, durationMs = 0 }) => Math.max(end, startMs + durationMs), 0);
  const startMs = calls.reduce((start, call) => Math.min(start, call.startMs), endMs);
  const waitingIds = new Set(result.status === 'paused' ? result.approvals.map(({ callId }) => callId) : []);

  const filters = calls.length > FEW_CALLS && (
    <>
      <input
        type="search"
        aria-label="Find a call"
        placeholder="Find a call"
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <select aria-label="Kind of call" onChange={(event) => setKind(event.currentTarget.value)}>
        {Object.keys(KINDS).map((name) => (
          <option>{name}</option>
        ))}
      </select>
    </>
  );
  return (
    <Section title="Calls" count={calls.length} actions={filters}>
      {matching.length === 0 && <p class="none">{calls.length ? 'No calls match.' : 'The script called no tools.'}</p>}
      <Paged key={`${kind} ${query}`} items={matching} size={CALLS_PER_PAGE}>
        {(page) =>
          page.map((call) => (
            <Disclosure
              key={call.id}
              class="row call"
              summary={<Summary call={call} isWaiting={waitingIds.has(call.id)} startMs={startMs} endMs={endMs} />}
            >
              <CallDetails run={run} row={call} />
            </Disclosure>
          ))
        }
      </Paged>
    </Section>
  );
}

function describeOutcome(call: CallRow, isWaiting: boolean): { label: string; tone: Tone } {
  if (isWaiting) return { label: 'Waiting', tone: 'warn' };
  if (call.outcome === 'pending') return { label: 'Unfinished', tone: 'busy' };
  if (call.outcome === 'ok') return { label: call.reused ? 'Reused' : 'Done', tone: 'good' };
  if (call.write && call.effect === 'unknown') return { label: 'Unknown', tone: 'warn' };
  return { label: call.errorReason === 'denied' ? 'Denied' : 'Failed', tone: 'bad' };
}

function Summary(props: { call: CallRow; isWaiting: boolean; startMs: number; endMs: number }) {
  const { call, startMs, endMs } = props;
  const outcome = describeOutcome(call, props.isWaiting);
  const toPercent = (ms: number) => `${(100 * ms) / (endMs - startMs || 1)}%`;
  return (
    <>
      <span class="muted mono">{call.id}</span>
      <span class="clip">
        <span class="mono strong">
          <Text>{formatToolName(call)}</Text>
        </span>{' '}
        {call.write && <span class="tag">write</span>}{' '}
        <span class="muted mono preview">
          <Text>{call.preview}</Text>
        </span>
      </span>
      <span class="track" title={`Started after ${formatDuration(call.startMs)}`}>
        <span
          class={outcome.tone}
          style={{ left: toPercent(call.startMs - startMs), width: toPercent(call.durationMs ?? 0) }}
        />
      </span>
      <span class="muted duration">{call.durationMs !== undefined && formatDuration(call.durationMs)}</span>
      <Badge {...outcome} />
    </>
  );
}

function CallDetails({ run: { runId, scope }, row }: { run: RunView; row: CallRow }) {
  const resource = useResource([row.id, row.outcome, row.decision], (signal) =>
    get<CallRecord>('call', { id: runId, scope, call: row.id }, signal),
  );
  return <Loaded resource={resource}>{(call) => <CallValues call={call} />}</Loaded>;
}

function CallValues({ call }: { call: CallRecord }) {
  const { input, sent = input, output, error, decision, approvalReason } = call;
  return (
    <>
      {approvalReason !== undefined && (
        <p>
          The policy asked: <Text>{approvalReason}</Text>
        </p>
      )}
      {decision && (
        <p>
          <DecisionText decision={decision} />
        </p>
      )}
      {error && (
        <p class="notice bad lines">
          <strong class="mono">{error.reason}</strong> <Text>{error.message}</Text>
          {call.write && `\n${EFFECTS[call.effect]}`}
        </p>
      )}
      <div class="columns">
        <Value label="Input" value={sent} />
        {output !== undefined && <Value label="Output" value={output} />}
        {error?.metadata !== undefined && <Value label="Error metadata" value={error.metadata} />}
      </div>
      <p class="muted">
        {call.outcome === 'ok' && output === undefined && 'The tool returned nothing, or its output was not stored. '}
        {call.reused && 'An earlier attempt made this call, and its result was used again. '}
        Started after {formatDuration(call.startMs)}. Idempotency key: <span class="mono">{call.idempotencyKey}</span>
      </p>
    </>
  );
}

function Value({ label, value }: { label: string; value: unknown }) {
  return (
    <div>
      <h3>{label}</h3>
      <JsonValue value={value} label={label} />
    </div>
  );
}
