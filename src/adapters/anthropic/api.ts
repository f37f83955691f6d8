// Connects the agent loop to the Messages API: it checks the options, and builds each request.
import type { Anthropic } from '@anthropic-ai/sdk';
import type { MessageParam, Tool, ToolChoice } from '@anthropic-ai/sdk/resources/messages';
import { isRecord } from '../../../sandbox/json.js';
import { createFunctions } from '../../agent/loop/functions.js';
import { isRecordList } from '../../agent/loop/json.js';
import type { ModelApi, TurnRequest } from '../../agent/loop/model-api.js';
import { checkAgentOptions, createLoopToolbox, forbidFields, LOOP_OPTION_CHECKS } from '../../agent/loop/options.js';
import { createStructuredOutput } from '../../agent/loop/structured-output.js';
import { is, type OptionChecks } from '../../util/check-options.js';
import { addCacheBreakpoints, type RequestBody } from './cache.js';
import { countImages, MESSAGES_HISTORY } from './history.js';
import { parseMessage, readStream } from './message.js';
import { MODE_NAME, toOutputSchema } from './output-schema.js';
import type { ToolUse } from './tools.js';
import { type AgentOptions, type Client, RESERVED_FIELDS } from './types.js';

/** The API requires a limit. Above about 21,000, the client refuses a request that neither streams nor has a timeout. */
const DEFAULT_MAX_TOKENS = 16_000;

/** Matches the types of the tools that the caller must run. Most types end with the date of their version. */
const CLIENT_SIDE_TOOL = /^(custom$|(bash|browser|computer|memory|text_editor|wait)_)/;

const isClient = (value: unknown) => typeof (value as Partial<Client> | null)?.messages?.create === 'function';

const OPTION_CHECKS: OptionChecks<AgentOptions> = {
  client: is.required(is.matching(isClient, 'an Anthropic client: new Anthropic()')),
  cache: is.matching((value) => value === '5m' || value === '1h' || value === false, "'5m', '1h' or false"),
  request: forbidFields(RESERVED_FIELDS, { messages: 'input', system: 'instructions' }),
  ...LOOP_OPTION_CHECKS,
};

export function connectMessages(options: AgentOptions): ModelApi<MessageParam, ToolUse> {
  checkMessagesOptions(options);
  const { model, cache = '5m', request = {} } = options;
  const { messages } = options.client as Anthropic;
  const toolbox = createLoopToolbox(options, { limitImageSizes: true });
  toolbox.conversation.includeImages(countImages(options.input ?? options.paused?.history));
  const functions = createFunctions(toolbox, options.directTools, { strict: false });
  const tools = functions.definitions.map(
    ({ name, description, parameters }): Tool => ({
      name,
      description,
      input_schema: { ...parameters, type: 'object' },
    }),
  );
  const output = options.output === undefined ? undefined : createStructuredOutput(options.output, MODE_NAME);
  const format = output && { type: 'json_schema' as const, schema: toOutputSchema(output.strict) };
  /** The container in which the server ran code. A turn that was left unfinished can continue only there. */
  let containerId: string | undefined;

  function buildBody({ instructions, history, isFirst }: TurnRequest<MessageParam>): RequestBody {
    const body = {
      ...request,
      model,
      max_tokens: request.max_tokens ?? DEFAULT_MAX_TOKENS,
      system: [{ type: 'text' as const, text: instructions }],
      messages: history,
      tools: [...tools, ...(request.tools ?? [])],
      ...(containerId && {
        container: isRecord(request.container) ? { ...request.container, id: containerId } : containerId,
      }),
      ...(format && { output_config: { ...request.output_config, format } }),
      ...(request.tool_choice && !isFirst && { tool_choice: relaxToolChoice(request.tool_choice) }),
    };
    return cache ? addCacheBreakpoints(body, cache) : body;
  }

  return {
    toolbox,
    format: MESSAGES_HISTORY,
    errorCodeField: 'type',
    parseOutput: output?.parse,
    parseCall: ({ name, input }) => functions.parseCall(name, input),
    async send(turn) {
      const body = buildBody(turn);
      const requestOptions = { ...options.requestOptions, signal: turn.signal };
      const parsed = turn.listener
        ? await readStream(messages.stream(body, requestOptions), turn.listener)
        : parseMessage(await messages.create({ ...body, stream: false }, requestOptions));
      containerId = parsed.containerId ?? containerId;
      return parsed;
    },
  };
}

function checkMessagesOptions(options: AgentOptions): void {
  checkAgentOptions(options, OPTION_CHECKS, 'messages');
  const { input, output, request: { tools = [], output_config } = {} } = options;
  const isMessage = ({ role, content }: MessageParam) =>
    typeof role === 'string' && (typeof content === 'string' || isRecordList(content));
  if (Array.isArray(input) && !input.every(isMessage)) {
    throw new TypeError('Each message of input must be { role, content }, with a string or blocks as its content.');
  }
  if (output !== undefined && output_config?.format) {
    throw new TypeError('Pass either output or request.output_config.format.');
  }
  if (!isRecordList(tools)) throw new TypeError('request.tools must be an array of server tools.');
  const clientSideType = tools.map(({ type }) => type ?? 'custom').find((type) => CLIENT_SIDE_TOOL.test(type));
  if (clientSideType) {
    throw new TypeError(
      `request.tools takes only tools that Anthropic runs, not a '${clientSideType}' tool. Put it in a module and name it in directTools.`,
    );
  }
}

/** Makes a forced tool call optional. A model that had to call a tool in every turn could never give its answer. */
function relaxToolChoice(choice: ToolChoice): ToolChoice {
  if (choice.type === 'none') return choice;
  return { type: 'auto', disable_parallel_tool_use: choice.disable_parallel_tool_use };
}
