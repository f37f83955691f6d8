// Sends decisions to the handler, and tracks what became of each.
import { useState } from 'preact/hooks';
import type { Approval } from '../../../core/result.js';
import type { DecidedCall, DecideRequest, DecideResponse } from '../../api-types.js';
import { formatRunFragment, type RunAddress } from '../../links.js';
import { type ApiError, events, post } from '../api.js';

/** A browser opens only six connections to a server, and the page needs some to stay up to date. */
const RUNS_AT_ONCE = 3;

export interface WaitingCall {
  run: RunAddress & { createdAt?: string; expiresAt?: string };
  approval: Approval;
}

export type Verdict = DecideRequest['decisions'][string];

export type Progress =
  | { phase: 'sending'; approved: boolean }
  | { phase: 'decided'; approved: boolean; call: DecidedCall | undefined }
  | { phase: 'failed'; message: string };

export const toKey = ({ run, approval }: WaitingCall) => `${formatRunFragment(run)} ${approval.id}`;

export function useDecisions() {
  const [progress, setProgress] = useState<ReadonlyMap<string, Progress>>(new Map());

  function update(items: readonly WaitingCall[], build: (item: WaitingCall) => Progress): void {
    setProgress((before) => new Map([...before, ...items.map((item) => [toKey(item), build(item)] as const)]));
  }

  async function decideRun({ runId, scope }: RunAddress, items: WaitingCall[], verdict: Verdict): Promise<void> {
    const decisions = Object.fromEntries(items.map(({ approval }) => [approval.id, verdict]));
    try {
      const { calls } = await post<DecideResponse>('decide', { runId, scope, decisions } satisfies DecideRequest);
      update(items, ({ approval }) => ({ phase: 'decided', approved: verdict.approved, call: calls[approval.id] }));
    } catch (error) {
      const { code, message } = (error as ApiError).failure;
      const isUncertain = code === 'unreachable' || code === 'unexpected';
      const advice = isUncertain ? ' Your decision may have arrived. Sending it again is safe.' : '';
      update(items, () => ({ phase: 'failed', message: message + advice }));
    }
  }

  /** Gives every item the same verdict. Each run is resumed once, with all of its decisions. */
  async function decide(items: readonly WaitingCall[], verdict: Verdict): Promise<void> {
    update(items, () => ({ phase: 'sending', approved: verdict.approved }));
    const runs = new Map<string, { run: RunAddress; items: WaitingCall[] }>();
    for (const item of items) {
      const key = formatRunFragment(item.run);
      if (!runs.has(key)) runs.set(key, { run: item.run, items: [] });
      runs.get(key)?.items.push(item);
    }
    const queue = [...runs.values()];
    const work = async () => {
      for (let group = queue.shift(); group; group = queue.shift()) await decideRun(group.run, group.items, verdict);
    };
    // A decision that is still in the queue would be lost with the tab, so the browser asks before it closes.
    const confirmLeaving = (event: Event) => queue.length > 0 && event.preventDefault();
    addEventListener('beforeunload', confirmLeaving);
    await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work));
    removeEventListener('beforeunload', confirmLeaving);
    events.dispatchEvent(new Event('changed'));
  }

  return { progress, decide };
}
