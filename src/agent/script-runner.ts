// Runs and resumes a conversation's scripts, settles their approvals, and updates the session with each result.
import type { Decisions } from '../core/decisions.js';
import type { Approval, RunResult } from '../core/result.js';
import { FIND_DENIED, type InternalOptions, type ResumeOptions, type RunOptions } from '../executor.js';
import { type Answer, createRefusal } from './answer.js';
import { inspectBackground, isUnreachable, moveToBackground } from './background.js';
import type { Conversation } from './conversation.js';
import { type Decide, requestDecisions } from './decide.js';
import { buildState, expireKeptResults } from './kept-results.js';
import { buildBackgroundNotice, buildRetryNotices, formatWrites, LINK_EXPIRED_HEADING } from './notices.js';
import { describeOutcome, isLost } from './outcomes.js';
import type { RepeatGuard } from './repeat-guard.js';
import { endWaitingRun, isLinkExpired, isResumable, updateSession } from './session.js';

export type AnswerOptions = Pick<RunOptions, 'signal' | 'onEvent'>;

export class ScriptRunner {
  /** The denials for each pause. They are found once, so that the executor's `onApproval` skips exactly those. */
  readonly #denials = new WeakMap<readonly Approval[], Decisions>();
  readonly #internalOptions: InternalOptions = {
    [FIND_DENIED]: async (approvals) => Object.keys(await this.#findDenials(approvals)),
  };

  constructor(
    private readonly conversation: Conversation,
    private readonly repeatGuard: RepeatGuard,
    private readonly keepsWaitingRuns: boolean,
  ) {}

  /** Runs a script. Each time it pauses, `decide` is asked. */
  async run(code: string, options: AnswerOptions, decide: Decide | undefined): Promise<Answer> {
    return this.#finish(await this.#start(code, options), options, decide);
  }

  /** Resumes a paused run. If it pauses again, `decide` is asked. */
  async resume(runId: string, options: ResumeOptions, decide: Decide | undefined): Promise<Answer> {
    if (this.#isInBackground(runId)) return this.#resumeInBackground(runId, options);
    return this.#finish(await this.#resume(runId, options), options, decide);
  }

  /** Settles a run's approvals, then counts the images of the last answer, which is the one that the model reads. */
  async #finish(first: Answer, options: AnswerOptions, decide: Decide | undefined): Promise<Answer> {
    const { conversation } = this;
    let answer = await this.#resolveApprovals(first, options, decide);
    if (this.keepsWaitingRuns && answer.run?.status === 'paused') {
      const { run } = answer;
      const notice = buildBackgroundNotice(conversation.session, conversation.maxChars / 4);
      moveToBackground(conversation, run);
      answer = { reply: conversation.describeRun(run, [notice]), run, waiting: false };
    }
    conversation.countImages(answer.reply);
    return answer;
  }

  /** Starts a script. If the session has a retry link, the script runs as a retry of that failed run. */
  async #start(code: string, options: AnswerOptions): Promise<Answer> {
    const { conversation } = this;
    const { executor, session, userText } = conversation;
    const { retryMs, pauseMs, maxStateBytes } = conversation.limits;
    // An ended run is kept for `retryMs`, but the model's next turn may be as far off as a person's decision.
    const limits = this.keepsWaitingRuns ? { retryMs: Math.max(retryMs, pauseMs) } : undefined;
    const { state, notice } = buildState(session, code, maxStateBytes);
    const { retry, seen } = session;
    if (retry && isLinkExpired(retry)) return this.#startWithoutLink(code, options);
    const runOptions = { ...options, ...this.#internalOptions, state, limits, seen, userText, retryOf: retry?.runId };
    const run = await executor.run(code, runOptions);
    if (retry && run.status === 'error' && run.error.kind === 'refused') return this.#startWithoutLink(code, options);
    conversation.session = expireKeptResults(conversation.session, code);
    return this.#applyResult(run, notice);
  }

  /**
   * Ends a retry link that has expired, or whose run has. Now only the model can avoid repeating the writes, so it is
   * told of them before anything runs. If there were none, the script runs.
   */
  async #startWithoutLink(code: string, options: AnswerOptions): Promise<Answer> {
    const { conversation } = this;
    const refusal = formatWrites(LINK_EXPIRED_HEADING, conversation.session.retry?.writes ?? {}, conversation.maxChars);
    conversation.endRetryLink();
    return refusal ? createRefusal(refusal) : this.#start(code, options);
  }

  async #resume(runId: string, options: ResumeOptions): Promise<Answer> {
    const { conversation } = this;
    const run = await conversation.executor.resume(runId, { ...options, ...this.#internalOptions });
    if (!isFailedResume(run)) return this.#applyResult(run);
    const stored = await this.#includeFailedResume(run);
    // The session keeps the run, because it can be resumed again.
    if (isResumable(run)) return { reply: conversation.previewRun(run), run, waiting: true };

    // The run is over, and a refusal does not say what the script did. The store or the session may still know.
    if (isUnreachable(stored)) return { reply: conversation.previewRun(run), run, waiting: false };
    const { waiting } = conversation.session;
    const known = waiting?.runId === runId ? waiting : undefined;
    if (known) conversation.session = endWaitingRun(conversation.session, stored);
    const outcome = describeOutcome(conversation, stored, known ?? { writes: {} }, conversation.maxChars / 2);
    return { reply: conversation.previewRun(run, [outcome]), run, waiting: false };
  }

  /** With 'keep', this includes a run that has left the session, so that a repeated decision cannot bring back old state. */
  #isInBackground(runId: string): boolean {
    const { waiting, background = [] } = this.conversation.session;
    return this.keepsWaitingRuns ? waiting?.runId !== runId : background.some((known) => known.runId === runId);
  }

  /**
   * The model's call was answered long ago, so it hears of this as an outcome. The session takes only the run's
   * sources, because the host may send the model this reply too.
   */
  async #resumeInBackground(runId: string, options: ResumeOptions): Promise<Answer> {
    const run = await this.conversation.executor.resume(runId, options);
    if (isFailedResume(run)) await this.#includeFailedResume(run);
    else this.conversation.addSources(run.seen);
    return { reply: this.conversation.previewRun(run), run, waiting: false };
  }

  /**
   * Adds the sources of a resume that failed, and returns the run as the store has it. A resume that never loaded the
   * run lists no calls and cannot know its sources, but its error may quote the run.
   */
  async #includeFailedResume(run: RunResult): Promise<RunResult | undefined> {
    const { conversation } = this;
    if (run.calls.length > 0) conversation.addSources(run.seen);
    if (run.calls.length > 0 && isResumable(run)) return run;
    const stored = await conversation.executor.inspect(run.runId);
    if (!stored || isLost(stored) || isUnreachable(stored)) conversation.addUnknownSource();
    else conversation.addSources(stored.seen);
    return stored;
  }

  /**
   * Each time a run pauses, denies the calls that repeat a background run's, or else asks `decide`, and resumes the run.
   * It stops when the run ends or no approval is settled.
   */
  async #resolveApprovals(answer: Answer, options: AnswerOptions, decide: Decide | undefined): Promise<Answer> {
    if (answer.run?.status !== 'paused') return answer;
    const { runId, approvals } = answer.run;
    const denials = await this.#findDenials(approvals);
    const decider = Object.keys(denials).length > 0 ? () => denials : decide;
    if (!decider) return answer;
    const resumeOptions = await requestDecisions(decider, approvals, options);
    const next = await this.#resume(runId, resumeOptions);
    // A refused resume lists no calls. The model has not yet seen the run's writes, so it gets the earlier answer.
    if (next.waiting && next.run?.calls.length === 0) return answer;
    const anyDecided = approvals.some(({ id }) => id in resumeOptions.decisions);
    return anyDecided ? this.#resolveApprovals(next, options, decide) : next;
  }

  async #findDenials(approvals: readonly Approval[]): Promise<Decisions> {
    // The store is read again, because a decision may have come while this script was running.
    const denials =
      this.#denials.get(approvals) ??
      this.repeatGuard.findDenials(approvals, await inspectBackground(this.conversation));
    this.#denials.set(approvals, denials);
    return denials;
  }

  /** Updates the session with a run's result, and builds the answer for the model. */
  #applyResult(run: RunResult, notice = ''): Answer {
    const { conversation } = this;
    const { session, unprotectedWrites = {} } = updateSession(conversation.session, run);
    conversation.session = session;
    const notices = buildRetryNotices(run, session, unprotectedWrites, conversation.maxChars / 4);
    return { reply: conversation.describeRun(run, [notice, ...notices]), run, waiting: isResumable(run) };
  }
}

/** Whether a resume was refused or interrupted, so that its result is not how the run ended. */
const isFailedResume = (run: RunResult) =>
  run.status === 'error' && (run.resumable === true || run.error.kind === 'refused');
