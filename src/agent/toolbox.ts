// Answers a model's tool calls with an executor, and keeps the conversation's session up to date.
// Each adapter, and the MCP gateway, only translates its own wire format to and from this class.
import type { RunResult } from '../core/result.js';
import { type Executor, type ResumeOptions, SEARCH } from '../executor.js';
import { checkOptions } from '../util/check-options.js';
import { callSafely } from '../util/safe-callback.js';
import { type Answer, createRefusal, prependNotices } from './answer.js';
import { collectOutcomes, inspectBackground, isUnreachable, moveToBackground } from './background.js';
import { Conversation, type ConversationSettings } from './conversation.js';
import type { Decide } from './decide.js';
import { createTextReply, type Reply } from './format-result.js';
import { NEW_WRITES_NOTICE, REPEATED_SCRIPT_NOTICE, STORE_UNAVAILABLE_NOTICE } from './notices.js';
import { type ParsedCall, parseCall } from './parse-call.js';
import { RepeatGuard } from './repeat-guard.js';
import { type AnswerOptions, ScriptRunner } from './script-runner.js';
import { createSerialQueue } from './serial-queue.js';
import type { Session } from './session.js';
import { listToolDefinitions, type ToolDefinition } from './tool-definitions.js';
import { pickToolboxOptions, TOOLBOX_OPTION_CHECKS, type ToolboxOptions } from './toolbox-options.js';
import { clearWaitingRun } from './waiting-run.js';

export { type Answer, type AnswerOptions, type ParsedCall, TOOLBOX_OPTION_CHECKS, type ToolboxOptions };

interface ExecuteOptions extends AnswerOptions {
  /** Decides the approvals each time the script pauses. Later scripts stay in the queue until it has answered. */
  decide?: Decide | undefined;
  /** Treats a run that was already waiting when this call arrived as abandoned. Set it if no host can resume runs. */
  abandonWaitingRun?: boolean;
}

/** Answers the tool calls of one conversation's model. */
export class Toolbox {
  readonly conversation: Conversation;
  readonly #runner: ScriptRunner;
  readonly #keepsWaitingRuns: boolean;
  readonly #onApproval: ToolboxOptions['onApproval'];
  readonly #repeatGuard = new RepeatGuard();
  readonly #queue = createSerialQueue();
  /** The run that an earlier request left waiting. If a new script arrives before it is resumed, it is abandoned. */
  readonly #inheritedWaiting: Session['waiting'];

  /** `allOptions` may also hold the options of an adapter. */
  constructor(
    readonly executor: Executor,
    allOptions: ToolboxOptions = {},
    settings: ConversationSettings = {},
  ) {
    if (typeof executor?.run !== 'function') throw new TypeError('executor must come from createExecutor().');
    const options = pickToolboxOptions(allOptions);
    // Not every caller has checked these. For example, the session may come from a stored paused agent.
    checkOptions('The options of a toolbox', options, TOOLBOX_OPTION_CHECKS);
    this.conversation = new Conversation(executor, options, settings);
    this.#inheritedWaiting = options.session?.waiting;
    this.#keepsWaitingRuns = options.whileWaiting === 'keep';
    this.#onApproval = options.onApproval;
    this.#runner = new ScriptRunner(this.conversation, this.#repeatGuard, this.#keepsWaitingRuns);
  }

  get session(): Session {
    return this.conversation.session;
  }

  listDefinitions(): ToolDefinition[] {
    return listToolDefinitions(this.executor);
  }

  /** Answers one tool call, given its parsed arguments. A mistake by the model gets an error reply and never throws. */
  answer(name: string, input: unknown, options?: ExecuteOptions): Promise<Answer> {
    return this.execute(this.parseCall(name, input), options);
  }

  parseCall(name: string, input: unknown): ParsedCall {
    return parseCall(name, input);
  }

  /** Runs the search or the script that a call asks for. The reply begins with any outcomes that nobody has taken. */
  async execute(call: ParsedCall, { decide, abandonWaitingRun, ...options }: ExecuteOptions = {}): Promise<Answer> {
    if (!('code' in call)) {
      const reply = 'query' in call ? this.#search(call.query) : createTextReply(call.problem, true);
      const outcomes = this.session.background && (await this.#enqueue(() => this.#collectOutcomes()));
      return prependNotices({ reply, waiting: false }, outcomes?.text);
    }
    // This is read before queueing, so a run that pauses while this script is in the queue is not seen as abandoned.
    const abandoned = abandonWaitingRun ? this.session.waiting : this.#inheritedWaiting;
    return this.#enqueue(async () => {
      const { notices, refusal } = await this.#prepareForScript(call.code, abandoned);
      if (refusal) return prependNotices(createRefusal(refusal), ...notices);
      const answer = await this.#runner.run(call.code, options, decide);
      await this.#announceApprovals(answer.run);
      return prependNotices(answer, ...notices);
    });
  }

  /** Resumes a paused run. If it pauses again, `decide` is asked. */
  resume(runId: string, options: ResumeOptions, decide?: Decide): Promise<Answer> {
    return this.#enqueue(async () => {
      const before = this.#onApproval && (await this.executor.inspect(runId));
      const answer = await this.#runner.resume(runId, options, decide);
      await this.#announceApprovals(answer.run, before);
      return answer;
    });
  }

  /**
   * Returns the text that tells the model what has become of its background runs, or `undefined` if there is nothing
   * new. Each outcome is returned once. Call it before each request to the model.
   */
  takeOutcomes(): Promise<string | undefined> {
    return this.#enqueue(async () => {
      const { text } = await this.#collectOutcomes();
      this.#repeatGuard.markAllRead();
      return text || undefined;
    });
  }

  /** Like `takeOutcomes`, but for one run. It is for an adapter that can replace the reply which said that the run waits. */
  takeOutcome(runId: string): Promise<string | undefined> {
    return this.#enqueue(async () => {
      const known = this.session.background?.find((other) => other.runId === runId);
      if (!known) return undefined;
      const run = await this.executor.inspect(runId);
      return collectOutcomes(this.conversation, [{ known, run }]).text || undefined;
    });
  }

  /** Builds the reply for a run that another request resumed to its end. The session does not take its `state`. */
  describeEndedRun(run: RunResult): Promise<Reply> {
    return this.#enqueue(async () => this.conversation.describeRun(run));
  }

  /** Runs tasks one at a time, in the order of arrival, because each needs the session that the last one left. */
  #enqueue<T>(task: () => Promise<T>): Promise<T> {
    return this.#queue(() => task().finally(() => this.conversation.deliverFiles()));
  }

  /** A search shows learned shapes, whose keys came from tools' results. */
  #search(query: string): Reply {
    const { text, shapesShown } = this.executor[SEARCH](query);
    this.conversation.addSources(shapesShown);
    return createTextReply(text, false);
  }

  /** Reads the background runs from the store. From here on, the session counts their outcomes as told. */
  async #collectOutcomes() {
    const { waiting } = this.session;
    // A session from a toolbox that did not keep its runs may still have one waiting.
    if (this.#keepsWaitingRuns && waiting && !waiting.interrupted) {
      moveToBackground(this.conversation, await this.executor.inspect(waiting.runId));
    }
    const runs = await inspectBackground(this.conversation);
    const { text, reported, hasNewWrites } = collectOutcomes(this.conversation, runs);
    this.#repeatGuard.addUnread(reported);
    return { runs, text, hasNewWrites };
  }

  /** Catches up with the earlier runs. Returns what the model must be told, and a refusal if the script must not run. */
  async #prepareForScript(code: string, abandoned: Session['waiting']) {
    const { runs, text, hasNewWrites } = await this.#collectOutcomes();
    if (hasNewWrites) return { notices: [text], refusal: NEW_WRITES_NOTICE };
    if (runs.some(({ run }) => isUnreachable(run))) return { notices: [text], refusal: STORE_UNAVAILABLE_NOTICE };
    if (this.#repeatGuard.isRepeatedScript(code, runs)) return { notices: [text], refusal: REPEATED_SCRIPT_NOTICE };
    const { notice, refusal } = await clearWaitingRun(this.conversation, abandoned);
    return { notices: [text, notice], refusal };
  }

  /** Calls `onApproval` if a run is paused with an approval that it did not have `before`. */
  async #announceApprovals(run: RunResult | undefined, before?: RunResult): Promise<void> {
    if (run?.status !== 'paused') return;
    const knownIds = new Set(before?.status === 'paused' ? before.approvals.map(({ id }) => id) : []);
    if (run.approvals.every(({ id }) => knownIds.has(id))) return;
    await callSafely('onApproval', () => this.#onApproval?.(structuredClone(run)));
  }
}
