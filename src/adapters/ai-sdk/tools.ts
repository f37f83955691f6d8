// Offers the toolbox as tools for the AI SDK's `generateText` and `streamText`.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { isRecord } from '../../../sandbox/json.js';
import type { Decide } from '../../agent/decide.js';
import type { Reply } from '../../agent/format-result.js';
import type { Session } from '../../agent/session.js';
import type { ToolDefinition } from '../../agent/tool-definitions.js';
import { type Answer, TOOLBOX_OPTION_CHECKS, Toolbox, type ToolboxOptions } from '../../agent/toolbox.js';
import type { RunEvent } from '../../core/result.js';
import type { Executor } from '../../executor.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { checkModelMessages } from './model-messages.js';
import { countImages } from './parts.js';
import { createStandardSchema } from './schema.js';

/** An event of the executor, with the id of the model's tool call that started the run. */
export type ToolEvent = RunEvent & { toolCallId: string };

export interface ToolsOptions extends ToolboxOptions {
  onEvent?: ((event: ToolEvent) => unknown) | undefined;
  /** Decides a paused script's approvals. If it is absent or decides none, the model is told that the script waits. */
  decide?: Decide | undefined;
}

export const TOOLS_OPTION_CHECKS: OptionChecks<ToolsOptions> = {
  ...TOOLBOX_OPTION_CHECKS,
  onEvent: is.function,
  decide: is.function,
};

type ModelOutput =
  | { type: 'text' | 'error-text'; value: string }
  | {
      type: 'content';
      value: ({ type: 'text'; text: string } | { type: 'image-data'; data: string; mediaType: string })[];
    };

interface ExecuteOptions {
  toolCallId?: string;
  abortSignal?: AbortSignal | undefined;
  messages?: unknown;
}

/** One tool call of the model. */
export interface ToolCall {
  name: string;
  input: unknown;
  toolCallId: string;
  signal: AbortSignal | undefined;
  /** What the model was sent before it made the call, in the SDK's `ModelMessage` format. */
  messages: unknown;
}

export interface AiSdkTool {
  description: string;
  inputSchema: StandardSchemaV1 & StandardJSONSchemaV1;
  /** Returns only what the model reads, and not the run, because the SDK streams this value to browsers. */
  execute(input: unknown, options: ExecuteOptions): Promise<Reply>;
  toModelOutput(options: { output: Reply }): ModelOutput;
}

export interface AiSdkTools {
  /** Pass these as the `tools` of `generateText` or `streamText`. */
  readonly tools: Record<string, AiSdkTool>;
  /** The current session, which reflects every call answered so far. */
  readonly session: Session;
  /** Returns the text that tells the model, once, what became of its background runs. Add it to the messages. */
  takeOutcomes(): Promise<string | undefined>;
}

/** Creates the AI SDK tools for one conversation. */
export function createTools(executor: Executor, options: ToolsOptions = {}): AiSdkTools {
  checkOptions('The options argument of createTools', options, TOOLS_OPTION_CHECKS);
  const toolbox = new Toolbox(executor, options);
  const { conversation } = toolbox;
  return {
    tools: buildTools(toolbox, async (call) => {
      checkModelMessages(conversation, call.messages);
      const { reply } = await answerCall(toolbox, call, options);
      conversation.recordHistory([reply.text]);
      return reply;
    }),
    get session() {
      return toolbox.session;
    },
    async takeOutcomes() {
      const text = await toolbox.takeOutcomes();
      if (text) conversation.recordHistory([text]);
      return text;
    },
  };
}

export function answerCall(toolbox: Toolbox, call: ToolCall, { onEvent, decide }: ToolsOptions): Promise<Answer> {
  const { name, input, toolCallId, signal } = call;
  const emit = onEvent && ((event: RunEvent) => onEvent({ ...event, toolCallId }));
  return toolbox.answer(name, input, { signal, onEvent: emit, decide });
}

/** Describes the toolbox's tools to the SDK, which then passes each call to `answer`. */
export function buildTools(toolbox: Toolbox, answer: (call: ToolCall) => Promise<Reply>): Record<string, AiSdkTool> {
  const buildTool = ({ name, description, parameters }: ToolDefinition): AiSdkTool => ({
    description,
    // This schema accepts any input. The toolbox checks it, because its errors help the model more than the SDK's do.
    inputSchema: createStandardSchema(parameters, (value) => ({ value })),
    async execute(input, { toolCallId = '', abortSignal: signal, messages } = {}) {
      toolbox.conversation.includeImages(countImages(messages));
      return answer({ name, input, toolCallId, signal, messages });
    },
    toModelOutput: (argument) => toModelOutput(readReply(name, argument)),
  });
  return Object.fromEntries(toolbox.listDefinitions().map((definition) => [definition.name, buildTool(definition)]));
}

/** Returns the reply in the argument of `toModelOutput`. The AI SDK passes `{ output }`, and Mastra the output itself. */
function readReply(toolName: string, argument: unknown): Reply {
  const output = isRecord(argument) && 'output' in argument ? argument.output : argument;
  if (isReply(output)) return output;
  throw new TypeError(
    `The output of ${toolName} must be the { text, images, isError } that its execute returned. Store and pass it on unchanged.`,
  );
}

const isReply = (value: unknown): value is Reply =>
  isRecord(value) && typeof value.text === 'string' && Array.isArray(value.images) && value.images.every(isRecord);

function toModelOutput({ text, images, isError }: Reply): ModelOutput {
  if (images.length === 0) return { type: isError ? 'error-text' : 'text', value: text };
  const imageParts = images.map(({ mimeType, data }) => ({ type: 'image-data' as const, data, mediaType: mimeType }));
  return { type: 'content', value: [{ type: 'text', text }, ...imageParts] };
}
