// Who approved or denied what in a run.
import { useMemo } from 'preact/hooks';
import type { Decision } from '../../../core/result.js';
import type { CallRow } from '../../api-types.js';
import { Text } from '../components/text.js';
import { Paged, Section } from '../components/widgets.js';
import { formatCount, formatNumber, formatToolName } from '../format.js';

const IDS_SHOWN = 8;
const GROUPS_PER_PAGE = 20;

export function DecisionText({ decision: { approved, by, reason, forRun } }: { decision: Decision }) {
  return (
    <>
      <strong class={approved ? 'text-good' : 'text-bad'}>{approved ? 'Approved' : 'Denied'}</strong>
      {by !== undefined && (
        <>
          {' by '}
          <strong>
            <Text>{by}</Text>
          </strong>
        </>
      )}
      {forRun && ` for the rest of the run, up to ${formatCount(forRun.maxCalls, 'more call')}`}
      {reason && (
        <>
          : <Text>{reason}</Text>
        </>
      )}
    </>
  );
}

/** Calls of one tool that got the same decision share a line. */
function groupDecisions(calls: readonly CallRow[]) {
  const groups = new Map<string, { tool: string; decision: Decision; ids: string[] }>();
  for (const { decision, ...call } of calls) {
    if (!decision) continue;
    const tool = formatToolName(call);
    const key = JSON.stringify([tool, decision]);
    if (!groups.has(key)) groups.set(key, { tool, decision, ids: [] });
    groups.get(key)?.ids.push(call.id);
  }
  return [...groups.values()];
}

export function Decisions({ calls }: { calls: readonly CallRow[] }) {
  const groups = useMemo(() => groupDecisions(calls), [calls]);
  if (groups.length === 0) return null;
  return (
    <Section title="Decisions">
      <Paged items={groups} size={GROUPS_PER_PAGE}>
        {(page) =>
          page.map(({ tool, decision, ids }) => (
            <p class="row decision">
              <span>
                <DecisionText decision={decision} />
              </span>
              <span class="mono muted">
                <Text>{tool}</Text> {ids.slice(0, IDS_SHOWN).join(', ')}
                {ids.length > IDS_SHOWN && ` and ${formatNumber(ids.length - IDS_SHOWN)} more`}
              </span>
            </p>
          ))
        }
      </Paged>
    </Section>
  );
}
