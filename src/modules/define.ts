// Defines modules whose tools are functions in the host's own process.
import { type AnySchema, type Parsed, toSchema, type Unparsed } from '../schema/to-schema.js';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import {
  addTool,
  copyToolset,
  createEmptyToolset,
  type DraftToolset,
  formatToolName,
  listWarnings,
} from './build-toolset.js';
import type { ToolExtra } from './extra.js';
import { checkToolConfig } from './tool-config.js';
import { readToolResult, type ToolResult } from './tool-result.js';
import { type Module, TOOLSET, type Tool, type ToolAnnotations, type Toolset } from './toolset.js';

export interface ModuleOptions {
  description?: string;
  /** With 'warn', a result that breaks its `outputSchema` reaches the script, and the run carries a warning. */
  outputValidation?: 'error' | 'warn';
  /** How long a tool may take for one call. By default, only the run's `timeoutMs` limits it. */
  timeoutMs?: number | undefined;
}

export const MODULE_OPTION_CHECKS: OptionChecks<ModuleOptions> = {
  description: is.anything,
  // `createEmptyToolset` checks this, for every kind of module.
  outputValidation: is.anything,
  timeoutMs: is.wholeNumber(),
};

type MaybeSchema = AnySchema | undefined;
type Awaitable<T> = T | Promise<T>;

export interface ToolConfig<Input extends MaybeSchema = MaybeSchema, Output extends MaybeSchema = MaybeSchema> {
  title?: string;
  description?: string;
  inputSchema?: Input;
  outputSchema?: Output;
  annotations?: ToolAnnotations;
  /** How long one call may take. It replaces the module's `timeoutMs`. */
  timeoutMs?: number | undefined;
  /** Glovebox ignores this. It is accepted so that a configuration written for an MCP server works unchanged. */
  _meta?: Record<string, unknown>;
}

type ToolHandler<Input, Locals, Result> = Input extends undefined
  ? (extra: ToolExtra<Locals>) => Awaitable<Result>
  : (input: Parsed<Input>, extra: ToolExtra<Locals>) => Awaitable<Result>;

// The whole function type is conditional, because otherwise TypeScript widens the literals in a handler's result.
type FunctionHandler<Input, Locals, Result> = Input extends undefined
  ? (input: Record<string, never>, extra: ToolExtra<Locals>) => Awaitable<Result>
  : (input: Parsed<Input>, extra: ToolExtra<Locals>) => Awaitable<Result>;

/**
 * Matches only the MCP SDK's `CallToolResult`, which it recognises by its index signature. That type does not describe
 * the structured content, so a handler that returns it is not type-checked against the outputSchema.
 */
type IfSdkResult<Result> = string extends keyof Result ? unknown : never;

/** The module that `defineModule` returns. */
export class LocalModule<Locals = unknown> implements Module<Locals> {
  readonly #draft: DraftToolset;
  /** It is made on first use, because a copy for each new tool would take quadratic time. */
  #snapshot: Toolset | undefined;
  readonly [TOOLSET]: (locals?: Locals) => Toolset = () => (this.#snapshot ??= copyToolset(this.#draft));

  constructor(
    readonly name: string,
    { description, outputValidation = 'error', timeoutMs }: ModuleOptions,
  ) {
    this.#draft = createEmptyToolset({ name, description, outputValidation, timeoutMs });
  }

  get warnings(): readonly string[] {
    return listWarnings(this.#draft);
  }

  /** Adds a tool whose handler has the MCP SDK's signature, and returns `{ content, structuredContent }`. */
  registerTool<Input extends MaybeSchema = undefined, Output extends MaybeSchema = undefined>(
    name: string,
    config: ToolConfig<Input, Output>,
    handler: ToolHandler<NoInfer<Input>, Locals, ToolResult<Unparsed<NoInfer<Output>>>>,
  ): this;
  registerTool<Result extends ToolResult, Input extends MaybeSchema = undefined>(
    name: string,
    config: ToolConfig<Input>,
    handler: ToolHandler<NoInfer<Input>, Locals, Result> & IfSdkResult<Result>,
  ): this;
  registerTool(name: string, config: ToolConfig, handler: (...args: never[]) => Awaitable<ToolResult>): this {
    const call = handler as (...args: unknown[]) => Awaitable<ToolResult>;
    return this.#register(name, config, handler, async (input, extra) =>
      readToolResult(await (config.inputSchema === undefined ? call(extra) : call(input, extra))),
    );
  }

  /** Adds a tool whose handler returns a plain value. */
  registerFunction<Input extends MaybeSchema = undefined, Output extends MaybeSchema = undefined>(
    name: string,
    config: ToolConfig<Input, Output>,
    handler: FunctionHandler<NoInfer<Input>, Locals, Unparsed<NoInfer<Output>>>,
  ): this {
    const call = handler as (...args: unknown[]) => unknown;
    return this.#register(name, config, handler, async (input, extra) => ({ value: await call(input, extra) }));
  }

  #register(name: string, config: ToolConfig, handler: unknown, invoke: Tool['invoke']): this {
    if (typeof name !== 'string' || name === '') throw new TypeError(`A tool of '${this.name}' needs a name.`);
    const label = formatToolName(this.name, name);
    if (typeof config !== 'object' || config === null || typeof handler !== 'function') {
      throw new TypeError(`${label} must be registered as (name, { description, inputSchema, ... }, handler).`);
    }
    checkToolConfig(label, config);
    if (this.#draft.tools.has(name)) throw new TypeError(`${label} is registered twice.`);

    const toOptionalSchema = (schema: MaybeSchema, io: 'input' | 'output') =>
      schema === undefined ? undefined : toSchema(schema, io, `The ${io}Schema of ${label}`);
    const createTool = (): Tool => ({
      name,
      title: config.title,
      description: config.description,
      annotations: Object.freeze({ ...config.annotations }),
      trusted: true,
      timeoutMs: config.timeoutMs,
      input: toOptionalSchema(config.inputSchema, 'input'),
      output: toOptionalSchema(config.outputSchema, 'output'),
      invoke,
    });
    addTool(this.#draft, name, createTool);
    this.#snapshot = undefined;
    return this;
  }
}

/** Creates a module with no tools. `Locals` is the type of `extra.locals` in its handlers. */
export function defineModule<Locals = unknown>(name: string, options: ModuleOptions = {}): LocalModule<Locals> {
  checkOptions('The options argument of defineModule', options, MODULE_OPTION_CHECKS);
  return new LocalModule(name, options);
}
