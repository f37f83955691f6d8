// Answers a model's tool calls against an executor. Every adapter is a translation to and from this.
import { isRecord } from '../../sandbox/json.js';
import type { Executor, ResumeOptions, RunOptions } from '../executor.js';
import { checkWholeNumber } from '../options.js';
import type { RunResult } from '../result.js';
import { listCalls } from './call-list.js';
import { definitionsFor, RUN_TYPESCRIPT, SEARCH_MODULES, type ToolDefinition } from './definitions.js';
import { DEFAULT_MAX_RESULT_CHARS, formatResult, type Reply, textReply } from './format.js';
import { queue } from './queue.js';
import { afterRun, checkSession, type Session } from './session.js';
import { oneLine } from './text.js';

export interface ToolboxOptions {
  /** Where an earlier request left off. */
  session?: Session | undefined;
  /** The most text that the model reads of one run. Default 20,000. */
  maxResultChars?: number | undefined;
}

export const TOOLBOX_OPTIONS = ['session', 'maxResultChars'];

export type AnswerOptions = Pick<RunOptions, 'signal' | 'onEvent'>;

export interface Answer {
  reply: Reply;
  /** Absent when no script was run. */
  run?: RunResult;
  /** The run can be resumed: it paused, or it was not possible to resume it just now. */
  waiting: boolean;
}

export type Request = { code: string } | { query: string } | { mistake: string };

/** Below this, the parts that are never cut would leave no room for the others. */
const LEAST_RESULT_CHARS = 2000;

export class Toolbox {
  session: Session;
  readonly #maxChars: number;
  /** Scripts run one at a time, in the order asked, because each takes the session that the last one left. */
  readonly #inTurn = queue();

  constructor(
    readonly executor: Executor,
    { session = { state: {} }, maxResultChars = DEFAULT_MAX_RESULT_CHARS }: ToolboxOptions = {},
  ) {
    if (typeof executor?.run !== 'function') throw new TypeError('executor must come from createExecutor().');
    checkSession(session);
    checkWholeNumber('maxResultChars', maxResultChars, LEAST_RESULT_CHARS);
    this.session = session;
    this.#maxChars = maxResultChars;
  }

  definitions(): ToolDefinition[] {
    return definitionsFor(this.executor);
  }

  /** `input` is the call's arguments, parsed. Whatever the model got wrong is an answer, not an exception. */
  answer(name: string, input: unknown, options?: AnswerOptions): Promise<Answer> {
    return this.perform(this.read(name, input), options);
  }

  /** What a call asks for. */
  read(name: string, input: unknown): Request {
    const { code, query } = isRecord(input) ? input : {};
    const needs = (field: string) => ({ mistake: `${name} takes { "${field}": string }. Call it again with that.` });
    if (name === RUN_TYPESCRIPT.name) return typeof code === 'string' ? { code } : needs('code');
    if (name === SEARCH_MODULES.name) return typeof query === 'string' ? { query } : needs('query');
    return {
      mistake:
        `There is no tool '${oneLine(name, 100)}'. To use a module's tool, call ${RUN_TYPESCRIPT.name} ` +
        "with a script: `return await modules['module']['tool'](input)`.",
    };
  }

  async perform(request: Request, options: AnswerOptions = {}): Promise<Answer> {
    if ('mistake' in request) return { reply: textReply(request.mistake, true), waiting: false };
    if ('query' in request) return { reply: textReply(this.executor.search(request.query), false), waiting: false };
    return this.#inTurn(() => this.#run(request.code, options));
  }

  resume(runId: string, options: ResumeOptions): Promise<Answer> {
    return this.#inTurn(async () => {
      const run = await this.executor.resume(runId, options);
      // A refusal, such as of a run that has expired, tells nothing of what the script did.
      if (run.status !== 'error' || !(run.resumable || run.error.kind === 'refused')) return this.#record(run);
      return { reply: formatResult(run, this.#maxChars), run, waiting: true };
    });
  }

  async #run(code: string, options: AnswerOptions): Promise<Answer> {
    const { state, retry } = this.session;
    const run = await this.executor.run(code, { ...options, state, retryOf: retry?.runId });
    if (!retry || run.status !== 'error' || run.error.kind !== 'refused') return this.#record(run);

    // The failed run has expired. From here on only the model can keep its writes from being repeated.
    this.session = { state };
    const writes = Object.values(retry.writes);
    if (writes.length === 0) return this.#run(code, options);
    return {
      reply: textReply(listCalls(LINK_LOST, writes, this.#maxChars - LINK_LOST.length), true),
      run,
      waiting: false,
    };
  }

  #record(run: RunResult): Answer {
    this.session = afterRun(this.session, run);
    return { reply: formatResult(run, this.#maxChars), run, waiting: run.status === 'paused' };
  }
}

const LINK_LOST =
  'The script was not run. The record of an earlier failed script is gone, so its writes would now be made again. ' +
  'Send the script again, leaving out these:';
