// The MCP server that answers one HTTP request of one user. It holds nothing between requests: the session of the
// request's conversation is read from the store, and saved there before the reply is sent.
import { addAbortListener } from 'node:events';
import { type CallToolRequest, type CallToolResult, Server, type ServerContext } from '@modelcontextprotocol/server';
import { type AttachedFile, listFiles } from '../agent/attached-files.js';
import { isUnreachable } from '../agent/background.js';
import { createTextReply, DEFAULT_MAX_RESULT_CHARS, type Reply } from '../agent/format-result.js';
import { formatOutcome } from '../agent/outcomes.js';
import type { Session } from '../agent/session.js';
import { RUN_TYPESCRIPT } from '../agent/tool-definitions.js';
import { Toolbox } from '../agent/toolbox.js';
import { RunFailure } from '../core/errors.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import type { RunEvent } from '../core/result.js';
import { type Executor, LIMITS } from '../executor.js';
import { BUSY } from '../journal/lease.js';
import { PACKAGE_INFO } from '../mcp/constants.js';
import { canElicit } from '../mcp/server/elicitation.js';
import { listGatewayTools } from '../mcp/server/gateway.js';
import { answerToolCall, getRequestCapabilities } from '../mcp/server/tool-call.js';
import { toCallToolResult } from '../mcp/server/tool-result.js';
import type { LegacyConnection } from './legacy-connection.js';
import type { HttpGatewayOptions } from './options.js';
import { formatWaitingRun, GET_OUTCOME, OutcomeInputSchema, toWaitingRun, waitForRun } from './outcome-tool.js';
import type { OpenSession, SessionRepository } from './sessions.js';

export interface RequestContext extends Pick<HttpGatewayOptions, 'consoleUrl' | 'selfApprove' | 'maxResultChars'> {
  userId: string;
  executor: Executor;
  sessions: SessionRepository;
  /** It is absent for a modern client, and for a legacy one that does not send its session id back. */
  connection: LegacyConnection | undefined;
  /** Aborts when the gateway starts to close. That ends waits for a person, but no script. */
  closing: AbortSignal;
  /** Keeps the gateway from closing until `work` has ended. */
  track<T>(work: Promise<T>): Promise<T>;
  onEvent(event: RunEvent): unknown;
}

type ToolCall = CallToolRequest['params'];

/** MCP has no conversation id. These keys of a call's `_meta` are Glovebox's own, VS Code's, ChatGPT's and Codex's. */
const CONVERSATION_KEYS = ['glovebox/conversationId', 'vscode.conversationId', 'openai/session', 'threadId'];
/** The key in a result's `_meta` that lists the runs which its text says are waiting. */
const WAITING_KEY = 'glovebox/waiting';

const BUSY_NOTICE = 'Another script of this conversation is still running. Try again shortly.';
const NOT_SAVED_NOTICE =
  "This conversation's session could not be saved. Any changes to `state` are lost, and another script would make " +
  "this one's writes again, so leave them out of it.";
const SHARED_SESSION_NOTICE =
  "This client does not say which conversation a call belongs to, so a reused write may be from another of the user's.";

const refuse = (reason: string) => toCallToolResult(createTextReply(reason, true));

export function createUserServer(context: RequestContext, era: 'legacy' | 'modern'): Server {
  // A legacy client hears of changes only on a stream that stays open to one replica, which the gateway does not offer.
  const server = new Server(PACKAGE_INFO, { capabilities: { tools: { listChanged: era === 'modern' } } });
  server.setRequestHandler('tools/list', () => ({ tools: [...listGatewayTools(context.executor), GET_OUTCOME] }));
  server.setRequestHandler('tools/call', ({ params }, request) =>
    context.track(new ToolCallHandler(context, server, params, request).answer()),
  );
  return server;
}

class ToolCallHandler {
  /** Aborts when the client cancels the call or disconnects, and once the call is answered. */
  readonly #callController = new AbortController();
  /** Ends a wait for a person. It aborts when the call does, and also when the gateway starts to close. */
  readonly #waitController = new AbortController();
  /** The id that the client gave to the conversation, if any. */
  readonly #conversationId: string | undefined;
  /** The files of the runs that this call's reply tells of. */
  readonly #files: AttachedFile[] = [];

  constructor(
    private readonly context: RequestContext,
    private readonly server: Server,
    private readonly call: ToolCall,
    private readonly request: ServerContext,
  ) {
    const ids = CONVERSATION_KEYS.map((key) => request.mcpReq._meta?.[key]);
    this.#conversationId = ids.find((id): id is string => typeof id === 'string' && id !== '');
  }

  async answer() {
    const { context, call, request } = this;
    const { signal } = this.#callController;
    const abort = () => this.#callController.abort();
    addAbortListener(request.mcpReq.signal, abort);
    addAbortListener(signal, () => this.#waitController.abort());
    const closingListener = addAbortListener(context.closing, () => this.#waitController.abort());
    context.connection?.waitForCancellation(request.mcpReq.id, signal).then(abort, () => {});
    try {
      if (call.name === GET_OUTCOME.name) return await this.#getOutcome();
      if (call.name === RUN_TYPESCRIPT.name) return await this.#useSession((open) => this.#runScript(open));
      // A search goes without the session, so it does not wait for the conversation's scripts. The sources that it
      // would add there change nothing, because a gateway's model always counts as having read untrusted text.
      return toCallToolResult((await this.#createToolbox({ state: {} }).answer(call.name, call.arguments)).reply);
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error;
      const reason = error.error.code === BUSY.code ? BUSY_NOTICE : error.error.message;
      return refuse(`Nothing was run. ${reason}`);
    } finally {
      abort();
      closingListener[Symbol.dispose]();
    }
  }

  async #runScript({ session, save }: OpenSession) {
    const { userId, connection, selfApprove } = this.context;
    const capabilities = getRequestCapabilities(this.request);
    const asksClient = Boolean(selfApprove && (capabilities ? canElicit(capabilities) : connection?.showsForms));
    const toolbox = this.#createToolbox(session, asksClient);
    let hasWritten = false;
    const { reply, run, questions } = await answerToolCall(toolbox, this.call, this.request, {
      asksClient,
      sendForm: connection?.createFormSender(this.server, this.request.mcpReq.id, this.#waitController.signal),
      by: userId,
      signal: this.#callController.signal,
      onEvent: (event) => {
        // If this replica dies, the client sends the script again. The session then leads to the writes that were made.
        if (event.type === 'call_start' && event.call.write && !hasWritten) {
          hasWritten = true;
          void save({ ...session, waiting: { runId: event.runId, writes: {}, interrupted: true } });
        }
        return this.context.onEvent(event);
      },
    });
    const isSaved = await save(toolbox.session);
    if (questions) return questions;

    const mayBeAnothers = this.#conversationId === undefined && run?.calls.some(({ reused }) => reused);
    const notices = [isSaved ? '' : NOT_SAVED_NOTICE, mayBeAnothers ? SHARED_SESSION_NOTICE : ''];
    // A script is refused if it repeats one that waits. The reply with that one's link may never have arrived.
    const waiting = run ? (run.status === 'paused' ? [run] : []) : (toolbox.session.background ?? []);
    return this.#buildResult(reply, notices, waiting);
  }

  async #getOutcome(): Promise<CallToolResult> {
    const { executor, maxResultChars = DEFAULT_MAX_RESULT_CHARS } = this.context;
    const input = OutcomeInputSchema.safeParse(this.call.arguments).data;
    if (!input) return refuse(`${GET_OUTCOME.name} takes { "runId": string, "waitSeconds"?: number }.`);
    const run = await waitForRun(executor, input, this.#waitController.signal);
    if (isUnreachable(run)) return refuse('The store cannot be reached. Try again shortly.');
    if (run?.status === 'paused') {
      const text = run.approvals.length > 0 ? 'The script is still waiting for approval.' : 'The script is running.';
      return this.#buildResult(createTextReply(`${text} Do not send it again.`, false), [], [run]);
    }
    // Taking the outcome brings the run's `state` into the session, and keeps the next script from telling it again.
    const taken = await this.#useSession(async ({ session, save }) => {
      const toolbox = this.#createToolbox(session);
      const text = await toolbox.takeOutcome(input.runId);
      if (text) await save(toolbox.session);
      return text;
    });
    const text = taken ?? (run && formatOutcome(run, { writes: {} }, maxResultChars));
    if (text === undefined) return refuse('You have no run with this id. It may have expired.');
    return toCallToolResult(createTextReply(text, run?.status !== 'ok'), run?.status === 'ok' ? listFiles(run) : []);
  }

  #useSession<T>(work: (open: OpenSession) => Promise<T>): Promise<T> {
    const { sessions, userId, executor, connection } = this.context;
    const owner = { userId, conversationId: this.#conversationId ?? connection?.sessionId };
    return sessions.use(
      owner,
      { limits: executor[LIMITS] ?? DEFAULT_LIMITS, signal: this.#callController.signal },
      work,
    );
  }

  #createToolbox(session: Session, asksClient = false): Toolbox {
    const { executor, maxResultChars } = this.context;
    const whileWaiting = asksClient ? 'discard' : 'keep';
    const onFile = (file: AttachedFile) => this.#files.push(file);
    const options = { session, maxResultChars, whileWaiting, onFile } as const;
    return new Toolbox(executor, options, { spansConversations: true });
  }

  #buildResult(reply: Reply, notices: string[], runs: readonly { runId: string }[]): CallToolResult {
    const { userId, consoleUrl } = this.context;
    const waiting = runs.map(({ runId }) => toWaitingRun(runId, userId, consoleUrl));
    const text = [reply.text, ...notices, ...waiting.map(formatWaitingRun)].filter(Boolean).join('\n\n');
    return {
      ...toCallToolResult({ ...reply, text }, this.#files),
      ...(waiting.length > 0 && { _meta: { [WAITING_KEY]: waiting } }),
    };
  }
}
