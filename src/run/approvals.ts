import { isRecord } from '../../sandbox/json.js';
import { checkKeys, checkType } from '../options.js';
import type { Approval, Decision } from '../result.js';
import { RunFailure, refused } from './errors.js';
import type { Call } from './ledger.js';

export type Decisions = Readonly<Record<string, Decision>>;

export function awaitsDecision({ record, asks }: Call): boolean {
  return record.outcome === 'pending' && asks > 0 && record.decision === undefined;
}

/** Each asking has its own id, so that a decision sent twice cannot approve an input that nobody saw. */
function approvalId({ record }: Call, ask: number): string {
  return ask === 1 ? record.id : `${record.id}.${ask}`;
}

export function approvalsOf(calls: readonly Call[]): Approval[] {
  return calls.filter(awaitsDecision).map((call) => {
    const { id: callId, module, tool, input } = call.record;
    return { id: approvalId(call, call.asks), callId, module, tool, input, ...(call.claims && { mayRepeat: true }) };
  });
}

export function checkDecisions(decisions: unknown): void {
  if (!isRecord(decisions)) throw new TypeError('decisions must map approval ids to { approved, by?, reason? }.');
  for (const [id, decision] of Object.entries(decisions)) {
    const label = `decisions['${id}']`;
    checkKeys(label, decision, ['approved', 'by', 'reason']);
    const { approved, by, reason } = decision as Decision;
    checkType(`${label}.approved`, approved ?? null, 'boolean');
    checkType(`${label}.by`, by, 'string');
    checkType(`${label}.reason`, reason, 'string');
  }
}

/** Records the decisions, and tells whether any was new. One that was asked for earlier is passed over. */
export function decide(calls: readonly Call[], decisions: Decisions): boolean {
  const everAsked = new Set(
    calls.flatMap((call) => Array.from({ length: call.asks }, (_, i) => approvalId(call, i + 1))),
  );
  const unknown = Object.keys(decisions).find((id) => !everAsked.has(id));
  if (unknown !== undefined) {
    const waiting = approvalsOf(calls).map(({ id }) => id);
    const message = `This run has no approval '${unknown}'. It waits for: ${waiting.join(', ') || 'none'}.`;
    throw new RunFailure(refused('unknown_approval', message));
  }
  const decided = calls.filter((call) => awaitsDecision(call) && decisions[approvalId(call, call.asks)]);
  for (const call of decided) call.record.decision = { ...(decisions[approvalId(call, call.asks)] as Decision) };
  return decided.length > 0;
}
