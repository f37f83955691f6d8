// Connects the agent loop to the Responses API: it checks the options, and builds each request.
import type { OpenAI } from 'openai';
import type { ResponseInputItem } from 'openai/resources/responses/responses';
import { createFunctions } from '../../../agent/loop/functions.js';
import type { ModelApi, TurnRequest } from '../../../agent/loop/model-api.js';
import { checkAgentOptions, createLoopToolbox, forbidFields, LOOP_OPTION_CHECKS } from '../../../agent/loop/options.js';
import { createStructuredOutput } from '../../../agent/loop/structured-output.js';
import { is, type OptionChecks } from '../../../util/check-options.js';
import { RESPONSES_HISTORY } from './history.js';
import { checkHostedTools } from './hosted-tools.js';
import { parseResponse, readStream } from './response.js';
import { type FunctionCall, toFunctionTool } from './tools.js';
import { type AgentOptions, type Client, RESERVED_FIELDS } from './types.js';

type RequestBody = Omit<OpenAI.Responses.ResponseCreateParams, 'stream'>;

const isClient = (value: unknown) => typeof (value as Partial<Client> | null)?.responses?.create === 'function';

const OPTION_CHECKS: OptionChecks<AgentOptions> = {
  api: is.matching((value) => value === 'responses', "'responses' or 'chat'"),
  client: is.required(is.matching(isClient, 'an OpenAI client: new OpenAI()')),
  request: forbidFields(RESERVED_FIELDS),
  ...LOOP_OPTION_CHECKS,
};

export function connectResponses(options: AgentOptions): ModelApi<ResponseInputItem, FunctionCall> {
  checkAgentOptions(options, OPTION_CHECKS, 'Responses API items');
  const { model, request = {} } = options;
  const { tool_choice: toolChoice, tools, text, include, store } = request;
  if (options.output !== undefined && text?.format) throw new TypeError('Pass either output or request.text.format.');
  checkHostedTools(tools ?? []);

  const { responses } = options.client as OpenAI;
  const toolbox = createLoopToolbox(options, { limitImageSizes: false });
  // A stored prompt's variables can be files and images, which the history does not show.
  const variables = Object.values(request.prompt?.variables ?? {});
  if (variables.some((value) => typeof value !== 'string' && value?.type !== 'input_text'))
    toolbox.conversation.addUnknownSource();
  const functions = createFunctions(toolbox, options.directTools, { strict: true });
  const output = options.output === undefined ? undefined : createStructuredOutput(options.output);
  const format = output && ({ type: 'json_schema', name: 'output', strict: true, schema: output.strict.root } as const);

  const buildBody = ({ instructions, history, isFirst }: TurnRequest<ResponseInputItem>): RequestBody => ({
    ...request,
    model,
    instructions,
    input: history,
    tools: [...functions.definitions.map(toFunctionTool), ...(tools ?? [])],
    ...(format && { text: { ...text, format } }),
    ...(toolChoice && !isFirst && { tool_choice: relaxToolChoice(toolChoice) }),
    // With `store: false` the server does not keep the model's reasoning, so the history must carry it.
    ...(store === false && { include: [...new Set([...(include ?? []), 'reasoning.encrypted_content' as const])] }),
  });

  return {
    toolbox,
    format: RESPONSES_HISTORY,
    errorCodeField: 'code',
    parseOutput: output?.parse,
    parseCall: functions.parseJsonCall,
    async send(turn) {
      const body = buildBody(turn);
      const requestOptions = { ...options.requestOptions, signal: turn.signal };
      if (!turn.listener) return parseResponse(await responses.create({ ...body, stream: false }, requestOptions));
      return readStream(await responses.create({ ...body, stream: true }, requestOptions), turn.listener);
    },
  };
}

/** Makes a forced tool call optional. A model that had to call a tool in every turn could never give its answer. */
function relaxToolChoice(choice: NonNullable<RequestBody['tool_choice']>): RequestBody['tool_choice'] {
  if (typeof choice === 'object' && choice.type === 'allowed_tools') return { ...choice, mode: 'auto' };
  return choice === 'none' ? choice : 'auto';
}
