// Gives clients of the legacy protocol (2025 and before) a connection that needs no sticky sessions.
//
// Such a client says what it can do only in its handshake, so the session id that it gets, and sends back with each
// request, records that. It also sends a cancellation, or its answer to a form, as a request of its own, which may reach
// another replica than the one that runs the script. So those messages are passed on through the store.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isInitializeRequest,
  isJSONRPCNotification,
  isJSONRPCResponse,
  isSpecType,
  type RequestId,
  type Server,
} from '@modelcontextprotocol/server';
import { callStore } from '../journal/store-errors.js';
import { ANSWER_TIMEOUT_MS, canElicit, type FormAnswer, type SendForm } from '../mcp/server/elicitation.js';
import type { Store } from '../store/store.js';
import { withTimeout } from '../util/abort.js';
import { randomId, sha256 } from '../util/hash.js';

export const SESSION_HEADER = 'mcp-session-id';

/** A client could add this to its id by itself, but it could as well have declared the capability. */
const FORMS_SUFFIX = '.forms';
const POLL_MS = 250;
const MESSAGE_TTL_MS = 60_000;
/** No answer to one of the gateway's forms is longer. */
const MAX_ANSWER_CHARS = 100_000;
const NO_ANSWER: FormAnswer = { action: 'cancel' };

type MessageKind = 'cancellation' | 'answer';

/** Returns a new session id if the message is a legacy client's handshake. The id grants nothing. */
export function createSessionId(message: unknown): string | undefined {
  if (!isInitializeRequest(message)) return undefined;
  return randomId() + (canElicit(message.params.capabilities) ? FORMS_SUFFIX : '');
}

export class LegacyConnection {
  constructor(
    private readonly store: Store,
    private readonly userId: string,
    readonly sessionId: string,
  ) {}

  get showsForms(): boolean {
    return this.sessionId.endsWith(FORMS_SUFFIX);
  }

  /** Stores a message if it is a cancellation or an answer. Throws `RunFailure` if the store fails. */
  async relay(message: unknown): Promise<void> {
    if (isJSONRPCNotification(message) && message.method === 'notifications/cancelled') {
      const id = message.params?.requestId;
      if (isSpecType.RequestId(id)) await this.#put('cancellation', id, 'true');
    } else if (isJSONRPCResponse(message) && this.showsForms) {
      const isAnswer = 'result' in message && isSpecType.ElicitResult(message.result);
      const answer = isAnswer ? JSON.stringify(message.result) : undefined;
      const fits = answer !== undefined && answer.length <= MAX_ANSWER_CHARS;
      await this.#put('answer', message.id, fits ? answer : JSON.stringify(NO_ANSWER));
    }
  }

  /** Resolves when the client cancels the request. Rejects when `signal` aborts. */
  async waitForCancellation(requestId: RequestId, signal: AbortSignal): Promise<void> {
    await this.#wait('cancellation', requestId, signal);
  }

  /** Returns a function that sends forms on the response stream of the request `relatedRequestId`. */
  createFormSender(server: Server, relatedRequestId: RequestId, signal: AbortSignal): SendForm {
    return async (params) => {
      // The SDK would number this request from 0 on each of its servers, so an answer could be taken for another form's.
      const id = randomId();
      await server.transport?.send({ jsonrpc: '2.0', id, method: 'elicitation/create', params }, { relatedRequestId });
      const answer = await withTimeout(ANSWER_TIMEOUT_MS, (limit) => this.#wait('answer', id, limit), { signal });
      return JSON.parse(answer) as FormAnswer;
    };
  }

  #toKey(kind: MessageKind, id: unknown): string {
    return `message:${sha256(JSON.stringify([this.userId, this.sessionId, kind, id]))}`;
  }

  /** The first message with an id stands. */
  async #put(kind: MessageKind, id: unknown, value: string): Promise<void> {
    const options = { version: 0, ttlMs: MESSAGE_TTL_MS, expendable: true };
    await callStore(() => this.store.compareAndSet(this.#toKey(kind, id), value, options));
  }

  async #wait(kind: MessageKind, id: RequestId, signal: AbortSignal): Promise<string> {
    for (;;) {
      await sleep(POLL_MS, undefined, { signal });
      // The store may be back before the wait is over.
      const stored = await callStore(() => this.store.get(this.#toKey(kind, id))).catch(() => undefined);
      if (stored) return stored.value;
    }
  }
}
