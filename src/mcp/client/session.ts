// Lists and calls tools over one connected client, from its handshake until it closes. This file hides the differences
// between the modern and the legacy protocol (see open-client.ts).
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolRequestParams,
  type McpSubscription,
  SSEClientTransport,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { Progress } from '../../core/tool-output.js';
import type { ToolResult } from '../../modules/tool-result.js';
import { withTimeout } from '../../util/abort.js';
import { type ClientHandle, NO_TIMEOUT_MS } from './open-client.js';
import { isMcpTool, type McpTool } from './options.js';
import { addTransportListener } from './transport-events.js';

// These schemas are looser than the SDK's, which reject a whole list for one malformed tool, and a whole result for
// one malformed field.
const ToolsPageSchema = z.looseObject({
  tools: z.array(z.unknown()),
  nextCursor: z.string().nullish(),
  ttlMs: z.number().optional().catch(undefined),
});
const LegacyResultSchema = z.looseObject({
  content: z.array(z.looseObject({ type: z.string() })).nullish(),
  isError: z.boolean().nullish(),
});

const MAX_PAGES = 1000;
const SUBSCRIBE_TIMEOUT_MS = 5000;
/** How long a server that announces no tools gets to list some anyway. It may never answer. */
const UNANNOUNCED_LIST_TIMEOUT_MS = 2000;
/** The SDKs send a `ttlMs` of 0 by default. Such a list is still kept this long, or every call would fetch it again. */
const ZERO_TTL_MS = 5000;

export interface ToolList {
  tools: McpTool[];
  /** How long the list stays fresh. It is infinite if the server sets no limit. */
  ttlMs: number;
}

export interface McpToolCall {
  definition: McpTool;
  params: CallToolRequestParams;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export class McpSession {
  readonly #transport: Transport | undefined;
  readonly #removeListener: () => void;
  readonly #closeController = new AbortController();
  /** Unset if there is no subscription. It resolves to `undefined` if the attempt to subscribe failed. */
  #subscription: Promise<McpSubscription | undefined> | undefined;
  /** Set while the server has not answered a health check. `answered` resolves when it does. */
  #healthCheck: { startedAt: number; answered: Promise<void> } | undefined;
  #callsInFlight = 0;
  #acceptsCalls = true;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly handle: ClientHandle,
    onToolsChanged: () => void,
    private readonly onClosed: () => void,
  ) {
    this.#transport = handle.client.transport;
    // The SDK would reopen a lost stream without a new handshake, and leave the calls in flight waiting for ever.
    const listener = { onToolsChanged, onStreamLost: () => void this.close() };
    this.#removeListener = this.#transport ? addTransportListener(this.#transport, listener) : () => {};
  }

  /** Whether new calls can use this session. The SDK unsets a client's transport when the connection closes. */
  get isUsable(): boolean {
    return this.#acceptsCalls && this.handle.client.transport === this.#transport;
  }

  /** Whether the server keeps state for this session. If it does, the session can expire. */
  get canExpire(): boolean {
    return this.#transport?.sessionId !== undefined || this.#transport instanceof SSEClientTransport;
  }

  /** Whether a change to the tools would be missed. A modern server only notifies clients that have subscribed. */
  get needsSubscription(): boolean {
    const announcesChanges = this.handle.client.getServerCapabilities()?.tools?.listChanged === true;
    return this.#isModern && announcesChanges && this.#subscription === undefined;
  }

  get instructions(): string | undefined {
    return this.handle.client.getInstructions?.();
  }

  get #isModern(): boolean {
    return this.handle.client.getProtocolEra?.() === 'modern';
  }

  /** Lists all the tools. It subscribes to changes first, so that a change between the two steps is not missed. */
  async listTools(signal: AbortSignal): Promise<ToolList> {
    const capabilities = this.handle.client.getServerCapabilities();
    if (capabilities && !capabilities.tools) {
      // Some servers have tools and forget to announce them. The others are right to refuse the request.
      const listing = withTimeout(UNANNOUNCED_LIST_TIMEOUT_MS, (signal) => this.#fetchAllPages(signal), { signal });
      return listing.catch(() => {
        this.#closeController.signal.throwIfAborted();
        return { tools: [], ttlMs: Infinity };
      });
    }
    if (this.needsSubscription) await this.#subscribe();
    try {
      return await this.#fetchAllPages(signal);
    } catch (error) {
      // If subscribing failed too, the server was unreachable and did not refuse it. Subscribe again next time.
      if (!(await this.#subscription)) this.#subscription = undefined;
      throw error;
    }
  }

  async #fetchAllPages(signal: AbortSignal): Promise<ToolList> {
    const options = { signal, timeout: NO_TIMEOUT_MS };
    const tools = new Map<string, McpTool>();
    const seenCursors = new Set<string>();
    let ttlMs = Infinity;
    for (let params = {}; seenCursors.size < MAX_PAGES; ) {
      const page = await this.handle.client.request({ method: 'tools/list', params }, ToolsPageSchema, options);
      for (const tool of page.tools.filter(isMcpTool)) tools.set(tool.name, tool);
      ttlMs = Math.min(ttlMs, await this.#resolveTtl(page.ttlMs));
      // An empty string is a valid cursor.
      const cursor = page.nextCursor;
      if (typeof cursor !== 'string' || seenCursors.has(cursor)) return { tools: [...tools.values()], ttlMs };
      seenCursors.add(cursor);
      params = { cursor };
    }
    throw new Error(`Its list of tools did not end after ${MAX_PAGES} pages.`);
  }

  async #resolveTtl(ttlMs = Infinity): Promise<number> {
    if (ttlMs > 0) return ttlMs;
    // With a subscription, the server says when the list changes.
    return (await this.#subscription) ? Infinity : ZERO_TTL_MS;
  }

  async #subscribe(): Promise<void> {
    const options = { signal: this.#closeController.signal, timeout: SUBSCRIBE_TIMEOUT_MS };
    // A failure is ignored, because the tools of a server that refuses the subscription can still be used.
    this.#subscription = this.handle.client.listen({ toolsListChanged: true }, options).catch(() => undefined);
    void (await this.#subscription)?.closed.then(() => {
      this.#subscription = undefined;
    });
  }

  async callTool({ definition, params, signal, onProgress }: McpToolCall): Promise<ToolResult> {
    const { client } = this.handle;
    const options = { signal, onprogress: onProgress, timeout: NO_TIMEOUT_MS };
    this.#callsInFlight++;
    try {
      if (this.#isModern) {
        // Passing a definition stops the SDK from sending the call a second time. Leaving out its outputSchema stops
        // the SDK from validating the result, which Glovebox does itself.
        const toolDefinition = { ...definition, outputSchema: undefined } as Tool;
        return await client.callTool(params, { ...options, toolDefinition });
      }
      const result = await client.request({ method: 'tools/call', params }, LegacyResultSchema, options);
      // In the legacy protocol structuredContent must be an object, so null means that there is none.
      const { content, structuredContent, isError, _meta } = result;
      return { content: content ?? [], structuredContent: structuredContent ?? undefined, isError: !!isError, _meta };
    } finally {
      this.#callsInFlight--;
      if (!this.#acceptsCalls) void this.closeWhenIdle();
      else if (signal.aborted) this.#startHealthCheck();
    }
  }

  /**
   * Finds out whether a call went unanswered because its tool is slow, or because the whole server is stuck. It asks for
   * the tools, as not every server answers `ping`. An error counts as an answer.
   */
  #startHealthCheck(): void {
    if (this.#healthCheck) return;
    const onAnswer = () => {
      this.#healthCheck = undefined;
    };
    const request = this.handle.client.request({ method: 'tools/list', params: {} }, ToolsPageSchema, {
      timeout: NO_TIMEOUT_MS,
    });
    this.#healthCheck = { startedAt: performance.now(), answered: request.then(onAnswer, onAnswer) };
  }

  /** Whether the server has left a health check unanswered for `timeoutMs`. It waits if it is too early to say. */
  async isStuck(timeoutMs: number): Promise<boolean> {
    if (!this.#healthCheck) return false;
    const { startedAt, answered } = this.#healthCheck;
    const remainingMs = Math.max(0, startedAt + timeoutMs - performance.now());
    return Promise.race([answered.then(() => false), sleep(remainingMs, true, { ref: false })]);
  }

  /** Stops accepting calls, and closes the session once the calls in flight have ended. */
  async closeWhenIdle(): Promise<void> {
    this.#acceptsCalls = false;
    if (this.#callsInFlight === 0) await this.close();
  }

  close(): Promise<void> {
    this.#acceptsCalls = false;
    this.#removeListener();
    this.#closeController.abort();
    this.#closing ??= this.handle.close().then(this.onClosed, this.onClosed);
    return this.#closing;
  }
}
