// Converts existing AI SDK tools to a module that scripts can call.
import { isRecord } from '../../../sandbox/json.js';
import { formatToolName } from '../../modules/build-toolset.js';
import { defineModule, type LocalModule, MODULE_OPTION_CHECKS, type ModuleOptions } from '../../modules/define.js';
import type { ToolExtra } from '../../modules/extra.js';
import { ToolResultError } from '../../modules/tool-result.js';
import type { Module } from '../../modules/toolset.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { didYouMean } from '../../util/suggest.js';
import { fromSdkSchema, validateWithSdkSchema } from './schema.js';
import {
  createReportedError,
  fromModelOutput,
  isMcpError,
  joinTextParts,
  type ModelOutput,
  readFinalResult,
} from './tool-output.js';

interface SdkTool {
  title?: string | undefined;
  description?: unknown;
  inputSchema?: unknown;
  outputSchema?: unknown;
  contextSchema?: unknown;
  needsApproval?: unknown;
  toModelOutput?: ((options: never) => unknown) | undefined;
  execute?: ((input: never, options: never) => unknown) | undefined;
}

export interface FromToolsOptions<Name extends string = string> extends ModuleOptions {
  /** The names of the tools that change nothing. A call of any other tool counts as a write. */
  readOnly?: readonly Name[];
}

const FROM_TOOLS_OPTION_CHECKS: OptionChecks<FromToolsOptions> = {
  ...MODULE_OPTION_CHECKS,
  readOnly: is.matching(Array.isArray, 'an array of tool names'),
};

/**
 * Creates a module from AI SDK tools. Each tool's `execute` gets the executor's `locals` as its context, and the call's
 * idempotency key as `toolCallId`. If a tool has a `toModelOutput`, scripts get what that returns.
 */
export async function moduleFromTools<Name extends string>(
  name: string,
  tools: Readonly<Record<Name, SdkTool>>,
  options: FromToolsOptions<NoInfer<Name>> = {},
): Promise<Module> {
  if (!isRecord(tools)) throw new TypeError('tools must be an object of AI SDK tools, by name.');
  checkOptions('The options argument of moduleFromTools', options, FROM_TOOLS_OPTION_CHECKS);
  const { readOnly = [], ...moduleOptions }: FromToolsOptions = options;
  const unknownName = readOnly.find((tool) => !Object.hasOwn(tools, tool));
  if (unknownName !== undefined) {
    throw new TypeError(
      `readOnly names '${unknownName}', which is not among the tools.${didYouMean(unknownName, Object.keys(tools))}`,
    );
  }

  const module = defineModule(name, moduleOptions);
  const reads = new Set(readOnly);
  for (const [toolName, tool] of Object.entries<SdkTool>(tools)) {
    await registerSdkTool(module, toolName, tool, reads.has(toolName));
  }
  return module;
}

async function registerSdkTool(module: LocalModule, name: string, tool: SdkTool, readOnlyHint: boolean): Promise<void> {
  const execute = bindExecute(tool, formatToolName(module.name, name));
  const config = {
    title: tool.title,
    description: typeof tool.description === 'string' ? tool.description : undefined,
    inputSchema: await fromSdkSchema(tool.inputSchema),
    annotations: { readOnlyHint },
  };
  if (!tool.toModelOutput) {
    const outputSchema = await fromSdkSchema(tool.outputSchema);
    module.registerFunction(name, { ...config, outputSchema }, async (input, extra) => {
      const output = await execute(input, extra);
      if (isMcpError(output)) throw createReportedError(joinTextParts(output.content));
      return output;
    });
    return;
  }
  // The outputSchema is left out, because it describes the result before `toModelOutput` has changed it.
  const toModelOutput = tool.toModelOutput.bind(tool) as (options: object) => ModelOutput | PromiseLike<ModelOutput>;
  const inputSchema = config.inputSchema ?? { type: 'object' };
  module.registerTool(name, { ...config, inputSchema }, async (input: unknown, extra: ToolExtra) => {
    const output = await execute(input, extra);
    return fromModelOutput(
      await toModelOutput({ toolCallId: extra.idempotencyKey, input, output }),
      isMcpError(output),
    );
  });
}

/** Returns a function that calls the tool as the SDK would. Throws if the tool has no `execute`, or needs approval. */
function bindExecute(tool: SdkTool, label: string): (input: unknown, extra: ToolExtra) => Promise<unknown> {
  if (typeof tool?.execute !== 'function')
    throw new TypeError(`${label} has no execute function, so no script could call it.`);
  // If this were ignored, a script could make the call without anyone being asked.
  if (tool.needsApproval) {
    throw new TypeError(
      `${label} has needsApproval, which scripts bypass. Remove it, and make the executor's policy return 'ask' for this tool.`,
    );
  }
  const execute = tool.execute.bind(tool) as (input: unknown, options: object) => unknown;
  return async (input, { idempotencyKey: toolCallId, signal: abortSignal, locals }) => {
    const context = await parseContext(tool, locals, label);
    // AI SDK 7 calls the field `context`, and AI SDK 6 calls it `experimental_context`.
    return readFinalResult(
      execute(input, { toolCallId, messages: [], abortSignal, context, experimental_context: context }),
    );
  };
}

/** Parses `locals` with the tool's contextSchema. Only the host gets a failure's details, which may quote `locals`. */
async function parseContext({ contextSchema }: SdkTool, locals: unknown, label: string): Promise<unknown> {
  if (!contextSchema) return locals;
  const result = await validateWithSdkSchema(contextSchema, locals);
  if (result.success) return result.value;
  const message = `${label} was not called, as the executor's locals break its contextSchema. Only the host can fix that.`;
  throw new ToolResultError(message, 'none', result.error);
}
