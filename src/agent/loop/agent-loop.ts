// Runs the agent loop: send a request to the model, answer its tool calls, and repeat until it gives a final answer.
// It is the same for every provider. model-api.ts defines what an adapter supplies.
import type { Decisions } from '../../core/decisions.js';
import type { RunResult } from '../../core/result.js';
import { createRefusedRun } from '../answer.js';
import { createTextReply } from '../format-result.js';
import { NOTICE_MARKERS, splitHistory } from '../history.js';
import type { Session } from '../session.js';
import type { Answer, AnswerOptions, Toolbox } from '../toolbox.js';
import { Continuation } from './continuation.js';
import { createCallId } from './functions.js';
import type { HistoryFormat, ModelApi } from './model-api.js';
import { checkPausedAgent, createPausedAgent, type PausedLoop } from './paused-agent.js';
import { sendRequest } from './request.js';
import type { AgentError, AgentOutcome, Emit, LoopOptions, LoopResult, TokenCounts, Usage } from './types.js';

const DEFAULT_MAX_TURNS = 10;

/** The name of the call that reports the outcomes of background runs. The model is not offered it. */
const OUTCOMES_CALL = 'earlier_script_outcomes';

/** Each step of the loop returns the outcome that ends the loop, or `undefined` to continue. */
type StepResult<Item, Call> = AgentOutcome<unknown, PausedLoop<Item, Call>> | undefined;

/** Holds the state of one call of `runAgent` or `streamAgent`. It streams if it is given an `emit`. */
export class AgentLoop<Item, Call> {
  readonly #toolbox: Toolbox;
  readonly #format: HistoryFormat<Item, Call>;
  readonly #maxTurns: number;
  readonly #history: Item[];
  /** It is set if this call continues a paused agent. */
  readonly #continuation: Continuation | undefined;
  readonly #runs: RunResult[] = [];
  readonly #usage: Usage = { requests: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0, reasoningTokens: 0 };
  /** The text of the latest response. */
  #text = '';
  /** Whether the next request asks the model to correct its final answer. */
  #isCorrection = false;

  constructor(
    private readonly api: ModelApi<Item, Call>,
    private readonly options: LoopOptions<Item, Call>,
    private readonly emit?: Emit,
  ) {
    const { executor, input, paused } = options;
    this.#toolbox = api.toolbox;
    this.#format = api.format;
    if (paused !== undefined) checkPausedAgent(paused, api.format);
    this.#continuation = paused && new Continuation(executor, paused.runId);
    this.#history =
      typeof input === 'string' ? [api.format.createUserMessage(input.toWellFormed())] : [...(input ?? paused.history)];
    this.#maxTurns = options.maxTurns ?? DEFAULT_MAX_TURNS;
    // A new message from the user ends the retry link, because a user who says "send it again" wants a second write.
    if (api.format.endsWithUserMessage(this.#history)) this.#toolbox.conversation.endRetryLink();
    this.#toolbox.conversation.readHistory(splitHistory(this.#history));
  }

  async run(): Promise<LoopResult<unknown, Item, PausedLoop<Item, Call>>> {
    const { paused, decisions } = this.options;
    let outcome = paused && (await this.#resume(paused, decisions));
    while (!outcome) outcome = this.#findReasonToStop() ?? (await this.#runTurn());
    const session = this.#buildSession();
    return { ...outcome, text: this.#text, history: this.#history, session, runs: this.#runs, usage: this.#usage };
  }

  /** Returns the session to store. It records the history, so that the next call can tell if turns were added to it. */
  #buildSession(): Session {
    this.#toolbox.conversation.recordHistory(splitHistory(this.#history).entries);
    return this.#toolbox.session;
  }

  #findReasonToStop(): StepResult<Item, Call> {
    if (this.options.signal?.aborted) return createAbortedOutcome();
    if (this.#usage.requests < this.#maxTurns) return undefined;
    const message = `The model was still at work after the last turn (maxTurns is ${this.#maxTurns}).`;
    return { status: 'max_turns', error: { code: 'max_turns', message } };
  }

  /** Sends one request, and handles its response. */
  async #runTurn(): Promise<StepResult<Item, Call>> {
    const { executor, instructions, paused, signal, stallMs } = this.options;
    await this.#addOutcomes();
    const request = {
      instructions: [instructions, executor.instructions()].filter(Boolean).join('\n\n').toWellFormed(),
      history: [...this.#history],
      isFirst: this.#usage.requests === 0 && !paused,
      isCorrection: this.#isCorrection,
    };
    const turn = await sendRequest(this.api, request, { signal, stallMs, emit: this.emit });
    const { calls, outcome } = turn;
    addUsage(this.#usage, turn.tokens);
    if (turn.usedHostedTool) this.#toolbox.conversation.addUnknownSource();
    this.#isCorrection = false;
    this.#text = turn.text;
    this.#history.push(...turn.items);
    if (outcome) {
      // Of the responses that end the loop, only a refusal keeps its calls.
      this.#skipCalls(calls, 'the model refused');
      return outcome.status === 'failed' && signal?.aborted ? createAbortedOutcome() : outcome;
    }
    return turn.hasAnswer && calls.length === 0 ? this.#handleFinalAnswer() : this.#answerCalls(calls);
  }

  /**
   * Tells the model how its background runs have ended. The text holds what tools returned, so it must not have the
   * authority of a user's or a developer's message. It goes in the reply to a call that the loop makes up.
   */
  async #addOutcomes(): Promise<void> {
    const carrier = this.#format.createCall(createCallId(), OUTCOMES_CALL, this.#history);
    // If no call may be added now, the outcomes stay in the toolbox for a later turn.
    const text = carrier && (await this.#toolbox.takeOutcomes());
    if (!carrier || !text) return;
    this.#history.push(carrier.item);
    this.#format.setReply(this.#history, carrier.call, createTextReply(text, false));
  }

  /** Completes the agent. If the answer breaks the output schema and turns are left, asks the model to correct it. */
  async #handleFinalAnswer(): Promise<StepResult<Item, Call>> {
    const parsed = (await this.api.parseOutput?.(this.#text)) ?? { value: undefined };
    if ('value' in parsed) return { status: 'completed', output: parsed.value };
    const message = `${NOTICE_MARKERS.correction}: ${parsed.problem}`.toWellFormed();
    if (this.#usage.requests >= this.#maxTurns) {
      return { status: 'invalid_output', error: { code: 'invalid_output', message } };
    }
    this.#history.push(this.#format.createCorrection(`${message}\nGive the whole answer again, corrected.`));
    this.#isCorrection = true;
    return undefined;
  }

  /** Answers the calls in order, and stops early if a script pauses or may not run, or if the agent is aborted. */
  async #answerCalls(calls: readonly Call[]): Promise<StepResult<Item, Call>> {
    for (const [index, call] of calls.entries()) {
      if (this.options.signal?.aborted) {
        this.#skipCalls(calls.slice(index), 'the user stopped the agent');
        break;
      }
      const parsed = this.api.parseCall(call);
      if ('code' in parsed) {
        const error = await this.#continuation?.claim();
        if (error) return this.#failContinuation(error, calls.slice(index));
        this.emit?.({ type: 'script', scriptId: this.#format.getCallId(call), code: parsed.code });
      }
      if ('query' in parsed) this.emit?.({ type: 'search', query: parsed.query });
      const answer = await this.#toolbox.execute(parsed, this.#buildRunOptions(call));
      if ('code' in parsed && !answer.run) this.#emitRefusal(call, parsed.code, answer.reply.text);
      const outcome = this.#recordAnswer(answer, call, calls.slice(index + 1));
      if (outcome) return outcome;
    }
    return undefined;
  }

  /** Resumes the paused script, then answers the calls that were queued after it. */
  async #resume(paused: PausedLoop<Item, Call>, decisions: Decisions): Promise<StepResult<Item, Call>> {
    const [call, ...laterCalls] = paused.calls as [Call, ...Call[]];
    const answer = await this.#toolbox.resume(paused.runId, { decisions, ...this.#buildRunOptions(call) });
    const { run } = answer;
    if (answer.waiting && run?.status === 'error') {
      // The resume failed, so the agent stays paused. A refused resume lists no calls, so then the placeholder that
      // lists them is kept.
      if (run.calls.length > 0) this.#format.setReply(this.#history, call, answer.reply);
      const error = { code: run.error.code, message: run.error.message };
      return { ...this.#createPausedOutcome(paused, paused.calls), error };
    }
    const outcome = this.#recordAnswer(answer, call, laterCalls);
    if (outcome) return outcome;
    if (run?.status === 'error' && run.error.kind === 'refused') {
      // The decision came too late. The conversation may have moved on since, so this copy of it must not go on.
      return this.#failContinuation({ code: run.error.code, message: run.error.message }, laterCalls);
    }
    const conflict = await this.#continuation?.findConflict();
    return conflict ? this.#failContinuation(conflict, laterCalls) : this.#answerCalls(laterCalls);
  }

  /** Ends the events of a script that the toolbox did not run, because a page waits for the result of every script. */
  #emitRefusal(call: Call, code: string, message: string): void {
    const run = createRefusedRun(code, message, this.#toolbox.session.seen);
    this.emit?.({ type: 'result', scriptId: this.#format.getCallId(call), run });
  }

  #failContinuation(error: AgentError, calls: readonly Call[]): StepResult<Item, Call> {
    this.#skipCalls(calls, `the agent had to stop (${error.code})`);
    return { status: 'failed', error };
  }

  /** Adds a call's reply to the history. If the toolbox waits for its paused script, this pauses the agent too. */
  #recordAnswer({ reply, run, waiting }: Answer, call: Call, laterCalls: readonly Call[]): StepResult<Item, Call> {
    this.#format.setReply(this.#history, call, reply);
    if (!run) return undefined;
    this.#runs.push(run);
    this.emit?.({ type: 'result', scriptId: this.#format.getCallId(call), run });
    if (run.status !== 'paused' || !waiting) return undefined;
    this.#skipCalls(laterCalls, 'an earlier call is waiting for approval');
    return this.#createPausedOutcome(run, [call, ...laterCalls]);
  }

  #createPausedOutcome(
    { runId, approvals, expiresAt }: Pick<PausedLoop<Item, Call>, 'runId' | 'approvals' | 'expiresAt'>,
    calls: Call[],
  ) {
    const session = this.#buildSession();
    const fields = { runId, approvals, expiresAt, session, calls, history: this.#history };
    return { status: 'paused', paused: createPausedAgent(this.#format, fields), approvals, expiresAt } as const;
  }

  /** Adds a "not run" reply for each call, because every API refuses a history in which a call has no reply. */
  #skipCalls(calls: readonly Call[], reason: string): void {
    const reply = createTextReply(`This was not run, as ${reason}.`, true);
    for (const call of calls) this.#format.setReply(this.#history, call, reply);
  }

  /** Forwards a run's events with the call's id in place of the run's, because a run's id can act as a bearer token. */
  #buildRunOptions(call: Call): AnswerOptions {
    const { emit } = this;
    const scriptId = this.#format.getCallId(call);
    return {
      signal: this.options.signal,
      onEvent:
        emit &&
        (({ runId: _runId, ...event }) => {
          if (event.type !== 'run_start' && event.type !== 'run_end') emit({ ...event, scriptId });
        }),
    };
  }
}

const createAbortedOutcome = () =>
  ({ status: 'aborted', error: { code: 'aborted', message: 'The host aborted the agent.' } }) as const;

function addUsage(total: Usage, tokens: TokenCounts | undefined): void {
  total.requests++;
  total.inputTokens += tokens?.inputTokens ?? 0;
  total.cachedTokens += tokens?.cachedTokens ?? 0;
  total.outputTokens += tokens?.outputTokens ?? 0;
  total.reasoningTokens += tokens?.reasoningTokens ?? 0;
}
