// Connects the agent loop to Chat Completions: it checks the options, and builds each request.
import type { OpenAI } from 'openai';
import { createFunctions } from '../../../agent/loop/functions.js';
import { isRecordList } from '../../../agent/loop/json.js';
import type { ModelApi, TurnRequest } from '../../../agent/loop/model-api.js';
import { checkAgentOptions, createLoopToolbox, forbidFields, LOOP_OPTION_CHECKS } from '../../../agent/loop/options.js';
import { createStructuredOutput } from '../../../agent/loop/structured-output.js';
import { is, type OptionChecks } from '../../../util/check-options.js';
import { parseCompletion } from './completion.js';
import { createChatHistory } from './history.js';
import { readChunks } from './stream.js';
import { type ChatAgentOptions, type ChatCall, type ChatClient, type ChatMessage, RESERVED_FIELDS } from './types.js';

type RequestBody = Omit<OpenAI.ChatCompletionCreateParams, 'stream'>;

const isClient = (value: unknown) =>
  typeof (value as Partial<ChatClient> | null)?.chat?.completions?.create === 'function';

const OPTION_CHECKS: OptionChecks<ChatAgentOptions> = {
  api: is.anything,
  client: is.required(is.matching(isClient, 'an OpenAI client: new OpenAI({ baseURL })')),
  sendImages: is.boolean,
  strictOutput: is.boolean,
  request: forbidFields(RESERVED_FIELDS, { messages: 'input', functions: 'directTools' }),
  ...LOOP_OPTION_CHECKS,
};

const OUTPUT_INSTRUCTION =
  'Use your tools first if you need them. Your final answer must be only a JSON object that fits this JSON Schema:';

export function connectChat(options: ChatAgentOptions): ModelApi<ChatMessage, ChatCall> {
  checkChatOptions(options);
  const { model, sendImages = false, strictOutput = false } = options;
  const {
    tools = [],
    tool_choice: toolChoice,
    parallel_tool_calls,
    stream_options,
    ...request
  } = options.request ?? {};
  const { completions } = (options.client as OpenAI).chat;
  // A server such as OpenRouter may pass the images on to Anthropic, so its limits apply.
  const toolbox = createLoopToolbox(options, { limitImageSizes: sendImages });
  // Unlike the other APIs, this one need not report that the server ran a tool of its own.
  if (options.request?.tools?.length) toolbox.conversation.addUnknownSource();
  const functions = createFunctions(toolbox, options.directTools, { strict: true });
  const functionTools = functions.definitions.map((definition) => ({
    type: 'function' as const,
    function: definition,
  }));
  const output = options.output === undefined ? undefined : createStructuredOutput(options.output);
  const schema = output?.strict.root;

  function buildBody({ instructions, history, isFirst, isCorrection }: TurnRequest<ChatMessage>): RequestBody {
    const system =
      schema && !strictOutput ? `${instructions}\n\n${OUTPUT_INSTRUCTION}\n${JSON.stringify(schema)}` : instructions;
    // Not every server knows the role 'developer'.
    const body = { ...request, model, messages: [{ role: 'system' as const, content: system }, ...history] };
    const toolFields = {
      tools: [...functionTools, ...tools],
      tool_choice: toolChoice && !isFirst ? relaxToolChoice(toolChoice) : toolChoice,
      parallel_tool_calls,
    };
    if (!schema || !(strictOutput || isCorrection)) return { ...body, ...toolFields };
    const format = { type: 'json_schema', json_schema: { name: 'output', strict: true, schema } } as const;
    // Some models refuse a request that has both a format and tools.
    return { ...body, ...(strictOutput && toolFields), response_format: format };
  }

  // A stream reports its usage only if it is asked to. The caller's null leaves the field out.
  const streamOptions = stream_options === null ? undefined : { include_usage: true, ...stream_options };

  return {
    toolbox,
    format: createChatHistory({ model, sendImages }),
    errorCodeField: 'code',
    parseOutput: output?.parse,
    parseCall: functions.parseJsonCall,
    async send(turn) {
      const body = buildBody(turn);
      const requestOptions = { ...options.requestOptions, signal: turn.signal };
      if (!turn.listener) return parseCompletion(await completions.create({ ...body, stream: false }, requestOptions));
      const chunks = await completions.create({ ...body, stream: true, stream_options: streamOptions }, requestOptions);
      return readChunks(chunks, turn.listener);
    },
  };
}

function checkChatOptions(options: ChatAgentOptions): void {
  checkAgentOptions(options, OPTION_CHECKS, 'Chat Completions messages');
  const { input, output, request: { tools = [], response_format } = {} } = options;
  if (Array.isArray(input) && input.some(({ role }) => typeof role !== 'string')) {
    throw new TypeError("With api: 'chat', each message of input needs a role. Items of the Responses API do not fit.");
  }
  if (output !== undefined && response_format) throw new TypeError('Pass either output or request.response_format.');
  if (!isRecordList(tools)) throw new TypeError('request.tools must be an array of tools.');
  const clientSide = tools.find(({ type }) => type === 'function' || type === 'custom');
  if (clientSide) {
    throw new TypeError(
      `request.tools takes only tools that the server runs, not a '${clientSide.type}' tool. Put it in a module and name it in directTools.`,
    );
  }
}

/** Makes a forced tool call optional. A model that had to call a tool in every turn could never give its answer. */
function relaxToolChoice(choice: OpenAI.ChatCompletionToolChoiceOption): OpenAI.ChatCompletionToolChoiceOption {
  if (typeof choice === 'object' && choice.type === 'allowed_tools') {
    return { ...choice, allowed_tools: { ...choice.allowed_tools, mode: 'auto' } };
  }
  return choice === 'none' ? choice : 'auto';
}
