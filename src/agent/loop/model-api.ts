// Defines what the agent loop needs from a provider's API. An `Item` is one entry of that API's history, and a `Call`
// is one of the model's tool calls. The loop stores both as they are, and only history.ts looks inside them.
import type { Reply } from '../format-result.js';
import type { ParsedCall, Toolbox } from '../toolbox.js';
import type { AgentOutcome, TokenCounts } from './types.js';

/** Reads and extends a history in one API's format. */
export interface HistoryFormat<Item, Call> {
  /** Marks a stored paused agent. The Responses API has no mark, because its paused agents were released without one. */
  api?: 'chat' | 'messages';
  createUserMessage(text: string): Item;
  /** Builds the message that asks the model to correct its final answer. */
  createCorrection(text: string): Item;
  /** Whether the latest thing to happen was that the user wrote. */
  endsWithUserMessage(history: readonly Item[]): boolean;
  getCallId(call: Call): string;
  /** Returns the ids of the calls whose replies end the history, in order. */
  listRepliedIds(history: readonly Item[]): string[];
  /** Adds the reply to a call of the latest response, or replaces the one that it already has. */
  setReply(history: Item[], call: Call, reply: Reply): void;
  /** Builds a call without arguments, as if the model had made it. Returns `undefined` if none may follow `history`. */
  createCall(id: string, name: string, history: readonly Item[]): { item: Item; call: Call } | undefined;
}

export interface TurnRequest<Item> {
  /** The host's instructions, followed by the executor's. */
  instructions: string;
  history: Item[];
  /** Whether the model has yet to respond to the input. Only then may `tool_choice` force a call. */
  isFirst: boolean;
  /** Whether the history ends with a request to correct the final answer. */
  isCorrection: boolean;
  signal: AbortSignal;
  /** It is set if the response must be streamed. */
  listener?: StreamListener | undefined;
}

export interface StreamListener {
  /** Call this when the stream opens and for every event, to show that it has not stalled. */
  onActivity(): void;
  onText(delta: string, commentary?: boolean): void;
}

/** What the loop needs from one response. */
export interface Turn<Item, Call> {
  text: string;
  /** The items to append to the history. */
  items: Item[];
  calls: Call[];
  /** Whether the model has finished, unless it made calls. Otherwise it gets another turn. */
  hasAnswer?: boolean;
  /** The agent's outcome, if the loop cannot continue. */
  outcome?: AgentOutcome<never, never>;
  /** Whether the server may have shown the model text that is not in the request, as a hosted web search does. */
  usedHostedTool?: boolean;
  /** It is absent if the server reported none. */
  tokens?: TokenCounts | undefined;
}

/** Connects one call of `runAgent` or `streamAgent` to a model. */
export interface ModelApi<Item, Call> {
  toolbox: Toolbox;
  format: HistoryFormat<Item, Call>;
  /** Parses the final answer. It is set if the agent has an `output` schema. */
  parseOutput?: ((text: string) => Promise<{ value: unknown } | { problem: string }>) | undefined;
  parseCall(call: Call): ParsedCall;
  /** Sends one request. It does not retry, because the client does, and it may throw what the client throws. */
  send(request: TurnRequest<Item>): Promise<Turn<Item, Call>>;
  /** The field that holds the API's own code in an error of the client. */
  errorCodeField: string;
}
