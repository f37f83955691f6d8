// Follows the runs that wait for approval while the conversation goes on (`whileWaiting: 'keep'`).
//
// Any replica may resume such a run, and that replica does not have the session. So the session only lists the runs,
// and the store is asked what has become of them. A run leaves the list when the model is told its outcome.
import type { Json } from '../../sandbox/json.js';
import type { RunResult } from '../core/result.js';
import { toCanonicalJson } from '../util/canonical-json.js';
import { sha256 } from '../util/hash.js';
import type { Conversation } from './conversation.js';
import { removeKeptResults } from './kept-results.js';
import { describeOutcome, formatProgress, isLost, summarisePending } from './outcomes.js';
import { type BackgroundRun, collectWrites, type Writes } from './session.js';

/** A background run as the session lists it, and as the store has it now. */
export interface InspectedRun {
  known: BackgroundRun;
  run: RunResult | undefined;
}

export interface Outcomes {
  /** What to tell the model. It is '' if there is nothing new. */
  text: string;
  /** The runs that `text` is about. */
  reported: InspectedRun[];
  /** Whether they made, or may have made, a write of which the model has not heard. */
  hasNewWrites: boolean;
}

const hashState = (state: Json) => sha256(toCanonicalJson(state), 'base64url');

/** Whether `inspect` failed because the store is down. */
export const isUnreachable = (run: RunResult | undefined) =>
  run?.status === 'error' && run.error.kind === 'unavailable' && run.calls.length === 0;

/** Moves the session's waiting run to the background. No script has run since, so `state` is the one it began with. */
export function moveToBackground(conversation: Conversation, run: RunResult | undefined): void {
  // Later notices quote the run's pending calls.
  if (run?.status === 'paused') conversation.includeRun(run);
  const { waiting, ...session } = conversation.session;
  if (!waiting) return;
  const known: BackgroundRun = {
    runId: waiting.runId,
    writes: waiting.writes,
    pending: run?.status === 'paused' ? summarisePending(run) : [],
    ...(run?.status === 'paused' && { expiresAt: run.expiresAt }),
    stateHash: hashState(session.state),
  };
  conversation.session = { ...session, background: [...(session.background ?? []), known] };
}

export const inspectBackground = ({ executor, session: { background = [] } }: Conversation): Promise<InspectedRun[]> =>
  Promise.all(background.map(async (known) => ({ known, run: await executor.inspect(known.runId) })));

/** Returns the writes of which the model has not been told. A write that is still under way has no outcome to tell. */
function findNewWrites({ known, run }: InspectedRun): Writes {
  const calls = run?.calls.filter(({ outcome }) => run.status !== 'paused' || outcome !== 'pending') ?? [];
  return collectWrites(calls.filter(({ idempotencyKey }) => !(idempotencyKey in known.writes)));
}

const hasNewWrites = (inspected: InspectedRun) => Object.keys(findNewWrites(inspected)).length > 0;

/** A paused run with no approvals is being resumed right now, so its outcome is about to be known. */
function hasNews(inspected: InspectedRun): boolean {
  const { run } = inspected;
  if (run?.status === 'paused') return run.approvals.length > 0 && hasNewWrites(inspected);
  return !isUnreachable(run);
}

/** Describes the runs that have ended or made new writes. From here on, the session counts these as told. */
export function collectOutcomes(conversation: Conversation, runs: readonly InspectedRun[]): Outcomes {
  const reported = runs.filter(hasNews);
  const charsPerRun = conversation.maxChars / reported.length;
  const texts: string[] = [];
  for (const inspected of runs) {
    const { known, run } = inspected;
    if (reported.includes(inspected)) texts.push(reportRun(conversation, inspected, charsPerRun));
    else if (run?.status === 'paused') replaceRun(conversation, known, { ...known, expiresAt: run.expiresAt });
  }
  return {
    text: texts.join('\n\n').toWellFormed(),
    reported,
    hasNewWrites: reported.some((inspected) => isLost(inspected.run) || hasNewWrites(inspected)),
  };
}

function reportRun(conversation: Conversation, inspected: InspectedRun, maxChars: number): string {
  const { known, run } = inspected;
  if (run?.status === 'paused') {
    conversation.includeRun(run);
    const newWrites = findNewWrites(inspected);
    const writes = { ...known.writes, ...newWrites };
    replaceRun(conversation, known, { ...known, writes, pending: summarisePending(run), expiresAt: run.expiresAt });
    return formatProgress(run, newWrites, maxChars);
  }
  replaceRun(conversation, known);
  const state = run?.status === 'ok' ? removeKeptResults(run.state) : undefined;
  const changedState = state !== undefined && hashState(state) !== known.stateHash;
  const hasNewerState = hashState(conversation.session.state) !== known.stateHash;
  if (changedState && !hasNewerState) conversation.session = { ...conversation.session, state };
  return describeOutcome(conversation, run, known, maxChars, changedState && hasNewerState);
}

/** Replaces a run in the session's list, or removes it if there is no replacement. */
function replaceRun(conversation: Conversation, { runId }: BackgroundRun, replacement?: BackgroundRun): void {
  const { background: listed = [], ...session } = conversation.session;
  const background = listed.flatMap((known) => (known.runId === runId ? (replacement ?? []) : known));
  conversation.session = background.length > 0 ? { ...session, background } : session;
}
