// Tells a model what became of a script after its tool call had been answered with "it waits for approval".
import type { RunResult } from '../core/result.js';
import { isFromTool } from './attached-files.js';
import { type CallSummary, formatCallList, summariseCall } from './call-list.js';
import type { Conversation } from './conversation.js';
import { formatResult } from './format-result.js';
import { NOTICE_MARKERS } from './history.js';
import { formatWrites } from './notices.js';
import { collectWrites, type Writes } from './session.js';

/** What the session remembers of a run, for when the store no longer has it. */
interface KnownRun {
  writes: Writes;
  pending?: CallSummary[];
  expiresAt?: string;
}

const EARLIER_SCRIPT = NOTICE_MARKERS.outcome;
const WRITES_STAND = 'Its writes stand, and another script would make them again.';
const STATE_DROPPED_NOTICE = 'Its changes to `state` were dropped, because `state` has changed since it began.';

export const summarisePending = ({ calls }: RunResult) =>
  calls.filter(({ outcome }) => outcome === 'pending').map(summariseCall);

const formatUnmadeCalls = (heading: string, calls: readonly CallSummary[], fate: string, maxChars: number) =>
  formatCallList(
    heading,
    calls.map((call) => ({ ...call, fate })),
    maxChars,
  );

const joinLines = (...lines: string[]) => lines.filter(Boolean).join('\n');

/** Whether `inspect` could not say how a run ended: the store no longer has it, or it cannot be read. */
export const isLost = (run: RunResult | undefined) =>
  !run || (run.status === 'error' && run.error.kind === 'refused' && run.calls.length === 0);

/** Describes a run that is over, and records in the session that the model is told of it. */
export function describeOutcome(
  conversation: Conversation,
  run: RunResult | undefined,
  known: KnownRun,
  maxChars: number,
  stateDropped = false,
): string {
  conversation.includeRun(run);
  const formatReply: typeof formatResult = (ended, chars, notices) => conversation.describeRun(ended, notices, chars);
  return formatOutcome(run, known, maxChars, { stateDropped, formatReply });
}

/** Describes a run that is over. `run` is what `inspect` returned for it. It leaves every session as it is. */
export function formatOutcome(
  run: RunResult | undefined,
  known: KnownRun,
  maxChars: number,
  { stateDropped = false, formatReply = formatResult } = {},
): string {
  if (!run || isLost(run)) return formatLostRun(known, maxChars);
  if (run.status === 'error' && run.error.code === 'expired') {
    return formatStoppedRun('has expired, because nobody decided in time', run, maxChars);
  }
  if (run.status === 'error' && run.error.code === 'abandoned') {
    return formatStoppedRun('was discarded. It can no longer be approved', run, maxChars);
  }
  const wasDenied = run.calls.some(({ decision }) => decision?.approved === false);
  const ending = run.status === 'ok' ? 'has finished' : 'has failed';
  const hasWrites = Object.keys(collectWrites(run.calls)).length > 0;
  const omitted = run.attachments.filter(isFromTool).length;
  const notices = [
    hasWrites ? WRITES_STAND : '',
    stateDropped ? STATE_DROPPED_NOTICE : '',
    omitted > 0 ? `Attachments that are not shown to you: ${omitted}.` : '',
  ];
  const heading = `${EARLIER_SCRIPT} ${wasDenied ? 'had a call denied, and ' : ''}${ending}.`;
  const attachments = run.attachments.filter((attachment) => !isFromTool(attachment));
  const { text } = formatReply({ ...run, attachments }, maxChars - heading.length - 1, notices);
  return joinLines(heading, text);
}

/** Describes a run that was discarded so that a newer script could run. Its writes are listed elsewhere. */
export const formatDiscardedRun = (run: RunResult, maxChars: number) =>
  formatStoppedRun(
    'has been discarded, because you sent a new script. It can no longer be approved, so tell the user or send it again',
    { ...run, calls: run.calls.filter(({ outcome }) => outcome === 'pending') },
    maxChars,
  );

/** Describes a run that has made more writes, and has paused again. */
export const formatProgress = (run: RunResult, newWrites: Writes, maxChars: number) =>
  joinLines(
    `${EARLIER_SCRIPT} has gone on, and is waiting again. Do not send it again.`,
    formatWrites('New writes:', newWrites, maxChars / 2),
    formatCallList('Calls:', summarisePending(run), maxChars / 2),
  );

function formatStoppedRun(ending: string, run: RunResult, maxChars: number): string {
  const unmade = run.calls.filter(({ outcome, effect }) => outcome === 'pending' && effect === 'none');
  return joinLines(
    `${EARLIER_SCRIPT} ${ending}.`,
    formatUnmadeCalls('It was waiting for:', unmade.map(summariseCall), 'not made', maxChars / 2),
    formatWrites(WRITES_STAND, collectWrites(run.calls), maxChars / 2),
  );
}

/** Without its record, nobody can tell whether a call was approved and made before the run was removed. */
function formatLostRun({ writes, pending = [], expiresAt }: KnownRun, maxChars: number): string {
  let ending = 'was discarded or has expired';
  if (expiresAt) {
    const isPastExpiry = Date.parse(expiresAt) <= Date.now();
    ending = isPastExpiry ? 'has expired, or ended too long ago for its outcome to be kept' : 'was discarded';
  }
  return joinLines(
    `${EARLIER_SCRIPT} ${ending}. It can no longer be approved.`,
    formatUnmadeCalls('It was waiting for:', pending, 'no record (check before you repeat it)', maxChars / 2),
    formatWrites(WRITES_STAND, writes, maxChars / 2),
  );
}
