// A module's long-lived link to its server. It opens a session when one is needed, opens another when that one is
// lost, and keeps the tool list up to date.
import { setTimeout as sleep } from 'node:timers/promises';
import { SECRETS_KEY } from '../../modules/extra.js';
import { joinTextBlocks, type ToolResult } from '../../modules/tool-result.js';
import { abortable, withTimeout } from '../../util/abort.js';
import { Backoff } from './backoff.js';
import { HttpCredentials } from './credentials.js';
import { describeError, findHttpStatus, isJsonRpcError, toCallError, toNotSentError } from './errors.js';
import { type ClientHandle, openClient } from './open-client.js';
import type { McpOptions, McpTool } from './options.js';
import { isUnknownToolMessage } from './sdk-messages.js';
import { McpSession, type McpToolCall } from './session.js';

const DEFAULT_CONNECT_TIMEOUT_MS = 30_000;
/** The pause between refreshes, so that a server that announces changes all the time is not listed in a busy loop. */
const REFRESH_DELAY_MS = 100;
/** How long a server gets to answer a health check, unless `connectTimeoutMs` is shorter. */
const HEALTH_CHECK_TIMEOUT_MS = 5000;
/** A call waits this long at most for the next attempt to connect. If that is due later, the call fails at once. */
const MAX_BACKOFF_WAIT_MS = 1000;
/** The HTTP statuses with which servers reject a session id that they no longer know. */
const EXPIRED_SESSION_STATUSES = [400, 401, 404, 410];

/** What a server says about itself. */
export interface ServerListing {
  tools: readonly McpTool[];
  instructions: string | undefined;
}

export class Connection {
  /** Why the latest attempt to connect or to call got no answer from the server, if it did not. */
  lastError: string | undefined;
  /** Why the latest refresh of the tool list failed, if it did. */
  refreshError: string | undefined;
  /** The current session, and earlier ones that still have calls in flight. */
  readonly #openSessions = new Set<McpSession>();
  /** `close` aborts this, which ends any attempt to connect or to list tools that is in progress. */
  readonly #closeController = new AbortController();
  readonly #credentials: HttpCredentials | undefined;
  readonly #connectTimeoutMs: number;
  readonly #connectBackoff = new Backoff();
  readonly #refreshBackoff = new Backoff();
  #lastConnectError: unknown;
  #session: McpSession | undefined;
  #connecting: Promise<McpSession> | undefined;
  #refreshing = false;
  #toolsAreStale = true;
  #toolsExpireAt = Infinity;

  constructor(
    private readonly name: string,
    private readonly options: McpOptions,
    private readonly onToolsListed: (listing: ServerListing) => void,
  ) {
    this.#credentials = 'url' in options ? new HttpCredentials(options) : undefined;
    this.#connectTimeoutMs = options.connectTimeoutMs ?? DEFAULT_CONNECT_TIMEOUT_MS;
  }

  /** Connects and lists the tools now, without waiting for the first call. */
  async start(): Promise<void> {
    this.#refreshing = true;
    await this.#listTools(await this.#getSession());
    this.#refreshing = false;
    if (this.#toolsAreStale) void this.#refreshTools();
  }

  /** Calls a tool, and connects first if need be. The error that it throws says whether the tool may have run. */
  async callTool(call: McpToolCall, mayRenewSession = true): Promise<ToolResult> {
    let session: McpSession;
    try {
      session = await abortable(this.#getSession(), call.signal);
      call.signal.throwIfAborted();
    } catch (error) {
      throw toNotSentError(this.name, error, this.listSecrets(call));
    }
    if (this.#toolsAreStale || this.refreshError || session.needsSubscription) void this.#refreshTools();
    else this.refreshToolsIfDue();
    try {
      const result = await session.callTool(call);
      this.lastError = undefined;
      if (result.isError) this.#refreshIfToolIsUnknown(call, joinTextBlocks(result.content ?? []));
      return result;
    } catch (error) {
      const status = findHttpStatus(error) ?? 0;
      if (session.canExpire && EXPIRED_SESSION_STATUSES.includes(status)) {
        void session.closeWhenIdle();
        // A server rejects a request from an expired session without running it, so it is safe to send it again. But
        // after a 401 the host's own client may have begun a sign-in, which a second attempt would begin again.
        const maySignIn = status === 401 && 'client' in this.options;
        if (mayRenewSession && !maySignIn) return this.callTool(call, false);
      }
      this.#refreshIfToolIsUnknown(call, describeError(error));
      if (!call.signal.aborted)
        this.lastError = isJsonRpcError(error) ? undefined : describeError(error, this.listSecrets(call));
      throw toCallError(this.name, error, this.listSecrets(call));
    }
  }

  /**
   * Starts a refresh if the list has outlived its `ttlMs`, or if it is time to retry one that failed. It is called
   * whenever the list is used, so an idle module sends nothing. It never opens a connection.
   */
  refreshToolsIfDue(): void {
    if (this.#refreshing || !this.#session?.isUsable) return;
    const isDue = this.refreshError ? this.#refreshBackoff.remainingMs === 0 : performance.now() >= this.#toolsExpireAt;
    if (isDue) void this.#refreshTools();
  }

  #refreshIfToolIsUnknown({ params }: McpToolCall, errorMessage: string): void {
    if (isUnknownToolMessage(errorMessage, params.name)) void this.#refreshTools();
  }

  /** Lists the secrets that the server got, with this call or with any request, and so might repeat in an error. */
  listSecrets(call?: McpToolCall): string[] {
    return [...Object.values(call?.params._meta?.[SECRETS_KEY] ?? {}), ...(this.#credentials?.secrets ?? [])];
  }

  async close(): Promise<void> {
    this.#closeController.abort(new Error('The module has been closed.'));
    await this.#connecting?.catch(() => {});
    await Promise.all([...this.#openSessions].map((session) => session.close()));
  }

  /** Returns the current session, or opens a new one. Concurrent callers share one attempt to connect. */
  async #getSession(): Promise<McpSession> {
    // A stuck server is replaced only now that a call needs it, so one that is just busy has time to finish.
    const current = this.#session;
    const isStuck = await current?.isStuck(Math.min(HEALTH_CHECK_TIMEOUT_MS, this.#connectTimeoutMs));
    // The old process exits first if it can, because it may hold a port or a lock that the new one needs.
    if (isStuck) await current?.closeWhenIdle();

    this.#closeController.signal.throwIfAborted();
    if (this.#session?.isUsable) return this.#session;
    void this.#session?.closeWhenIdle();
    this.#connecting ??= this.#openSession().finally(() => {
      this.#connecting = undefined;
    });
    return this.#connecting;
  }

  async #openSession(): Promise<McpSession> {
    const handle = await this.#openClientWithBackoff();
    const session: McpSession = new McpSession(
      handle,
      () => void this.#refreshTools(),
      () => this.#openSessions.delete(session),
    );
    this.#openSessions.add(session);
    this.#session = session;
    this.#toolsAreStale = true;
    return session;
  }

  async #openClientWithBackoff(): Promise<ClientHandle> {
    const { remainingMs } = this.#connectBackoff;
    if (remainingMs > MAX_BACKOFF_WAIT_MS) throw this.#lastConnectError;
    if (remainingMs > 0) await sleep(remainingMs, undefined, { signal: this.#closeController.signal });
    try {
      const settings = { timeoutMs: this.#connectTimeoutMs, fetch: this.#credentials?.fetch };
      const handle = await this.#withConnectTimeout((signal) => openClient(this.options, { ...settings, signal }));
      this.#connectBackoff.reset();
      this.lastError = undefined;
      return handle;
    } catch (error) {
      this.#lastConnectError = error;
      this.lastError = describeError(error, this.listSecrets());
      this.#connectBackoff.recordFailure();
      throw error;
    }
  }

  async #listTools(session: McpSession): Promise<void> {
    this.#toolsAreStale = false;
    const { tools, ttlMs } = await this.#withConnectTimeout((signal) => session.listTools(signal));
    this.#toolsExpireAt = performance.now() + ttlMs;
    this.refreshError = undefined;
    this.#refreshBackoff.reset();
    this.onToolsListed({ tools, instructions: session.instructions });
  }

  /**
   * Lists the tools again. Only one refresh runs at a time, so that an older list never replaces a newer one.
   * If it fails, the next tool call starts another, and so does a later use of the list.
   */
  async #refreshTools(): Promise<void> {
    this.#toolsAreStale = true;
    if (this.#refreshing) return;
    this.#refreshing = true;
    while (this.#toolsAreStale && this.#session?.isUsable) {
      await this.#listTools(this.#session).catch((error) => {
        if (!this.#closeController.signal.aborted) this.refreshError = describeError(error, this.listSecrets());
        this.#refreshBackoff.recordFailure();
      });
      await sleep(REFRESH_DELAY_MS, undefined, { ref: false });
    }
    this.#refreshing = false;
  }

  /** Calls `work` with a signal that aborts after `connectTimeoutMs`, or if the connection closes before it is done. */
  async #withConnectTimeout<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    this.#closeController.signal.throwIfAborted();
    const reason = new Error(`It did not answer within ${this.#connectTimeoutMs} ms (connectTimeoutMs).`);
    return withTimeout(this.#connectTimeoutMs, work, { signal: this.#closeController.signal, reason });
  }
}
