// Makes one validated call of one tool. Scripts, `callTool` and modules served over MCP all call tools through here.
//
//   1. The constructor looks up the tool.
//   2. `validateInput` checks the input against the tool's inputSchema.
//   3. The caller applies its policy, if it has one (src/call does that for scripts).
//   4. `invoke` calls the handler, and checks its result against the outputSchema.
//
// A script can read every error made here. So secrets are masked in each one, and an unexpected exception is reported
// without its message. A successful result is not masked.
import { isRecord, type Json, NotJsonError, toJson } from '../../sandbox/json.js';
import type { CallError, CallErrorReason, Effect } from '../core/result.js';
import type { Media, Progress } from '../core/tool-output.js';
import { describeIssues, UnusableSchemaError } from '../schema/schema.js';
import { didYouMean } from '../util/suggest.js';
import { runAsSlice, runAtOnce, runInSlices, type Steps } from '../util/time-slicer.js';
import { formatDisabledWarning, formatToolName } from './build-toolset.js';
import { callWithTimeout, TIMED_OUT } from './call-timeout.js';
import { createExtra, type ExtraParts, type Secrets } from './extra.js';
import { addSuccessEnvelope, parseResult, toRecordedInput, tryCopyToJson } from './json-values.js';
import type { JsonCopy } from './large-json/copy.js';
import { stringifyCopy } from './large-json/stringify.js';
import { maskAndTruncate, maskCopy, maskSecrets } from './mask-secrets.js';
import { ErrorCode, ModuleError } from './module-error.js';
import { type ToolAddress, ToolError } from './tool-error.js';
import { RemoteModuleError, ToolResultError } from './tool-result.js';
import type { Tool, ToolOutput, Toolset } from './toolset.js';

/** An input that has passed the tool's inputSchema. */
export interface ValidInput {
  /** The parsed input, which the handler receives. */
  value: unknown;
  /** The input as JSON, with defaults applied. The call's record and the policy see it. */
  json: Json;
  /** What a remote tool receives, if `json` has defaults that this lacks. The person who approves the call sees it. */
  sent?: Json | undefined;
}

/** The result of a call whose handler returned. */
export interface CallOutput {
  output: Json | undefined;
  /** The output as JSON text. It is empty for `undefined`. */
  text: string;
  effect: Effect;
  media: Media[];
  /** Says how the result broke its outputSchema. It is set only when the module's `outputValidation` is 'warn'. */
  warning?: string | undefined;
}

const MAX_ERROR_MESSAGE_CHARS = 8000;

/** One call of one tool. The constructor and the methods throw only `ToolError`. */
export class Invocation {
  readonly tool: Tool;
  readonly #address: ToolAddress;
  /** The tool's name as error messages show it. */
  readonly #label: string;

  constructor(
    readonly toolset: Toolset,
    name: string,
    private readonly secrets: Secrets | undefined,
  ) {
    this.#address = { module: toolset.name, tool: name };
    this.#label = formatToolName(toolset.name, name);
    const tool = toolset.tools.get(name);
    if (!tool) throw this.createError('unknown_tool', describeUnknownTool(toolset, name), 'none');
    this.tool = tool;
  }

  /** Parses the input with the tool's inputSchema. A tool without one gets `{}`, whatever was sent. */
  async validateInput(input: Json): Promise<ValidInput> {
    const { input: inputSchema, output: outputSchema, name } = this.tool;
    try {
      // An unusable outputSchema must fail now. After the handler has run, it would lose the result of a real call.
      outputSchema?.prepare();
      if (!inputSchema) return { value: {}, json: {} };
      const validation = await runAsSlice(() => inputSchema.validate(input));
      if (validation.issues) throw this.createInvalidInputError(describeIssues('input', validation.issues));
      const json = await runInSlices(toRecordedInput(validation.value, input));
      if (!this.tool.remote) return { value: validation.value, json };
      return { value: input, json, sent: validation.value === input ? undefined : input };
    } catch (error) {
      if (error instanceof ToolError) throw error;
      if (error instanceof UnusableSchemaError) {
        throw this.createError(
          'unknown_tool',
          formatDisabledWarning(this.toolset.name, name, error.message),
          'none',
          error,
        );
      }
      // The schema's own code threw, for example in a refinement or a transform.
      throw this.toToolError(error, 'none');
    }
  }

  /** Calls the tool's handler, then validates its result. */
  async invoke(input: ValidInput, parts: Omit<ExtraParts, 'secrets'>): Promise<CallOutput> {
    const handler = (given: ExtraParts) =>
      this.tool.invoke(input.value, createExtra({ ...given, secrets: this.secrets }));
    const timeoutMs = this.#timeoutMs;
    let returned: ToolOutput | typeof TIMED_OUT;
    try {
      returned = await (timeoutMs === undefined ? handler(parts) : callWithTimeout(timeoutMs, parts, handler));
    } catch (error) {
      throw await runInSlices(this.#convertException(error));
    }
    if (returned === TIMED_OUT) throw this.#timeoutError();
    try {
      return await this.#validateOutput(returned);
    } catch (error) {
      if (error instanceof ToolError) throw error;
      throw this.#invalidOutputError(error instanceof NotJsonError ? error.message : 'It could not be read.', error);
    }
  }

  async #validateOutput(returned: ToolOutput): Promise<CallOutput> {
    const { value, media = [] } = returned;
    const { output: outputSchema, outputValidation = this.toolset.outputValidation } = this.tool;
    const { copy, issues } = await parseResult(returned, outputSchema);
    const problem = issues && describeIssues('result', issues);
    if (problem !== undefined && outputValidation === 'error') throw this.#invalidOutputError(problem);

    const { output, text, isFailure } = await runInSlices(this.#serialize(copy));
    return {
      output,
      text,
      // The code is read from the raw value, because the outputSchema may have stripped it.
      effect: isFailure ? inferFailureEffect(isRecord(value) ? value.code : undefined) : 'done',
      media: media.map((block) => toJson(block, 'content') as Media),
      warning: problem && maskSecrets(`The result of ${this.#label} breaks its outputSchema. ${problem}`, this.secrets),
    };
  }

  *#serialize(result: JsonCopy): Steps<{ output: Json | undefined; text: string; isFailure: boolean }> {
    let copy = this.tool.output ? result : yield* addSuccessEnvelope(result);
    // A tool can report a failure by returning `{ success: false }`. That is masked in the same way as an error.
    const isFailure = isRecord(copy.json) && copy.json.success === false;
    if (isFailure) copy = yield* maskCopy(copy, this.secrets);
    return { output: copy.json, text: yield* stringifyCopy(copy), isFailure };
  }

  /** Copies the known fields of a handler's progress report, with secrets masked in its message. */
  maskProgress({ progress, total, message }: Progress): Progress {
    return {
      progress,
      ...(total !== undefined && { total }),
      ...(message !== undefined && { message: maskSecrets(message, this.secrets) }),
    };
  }

  /** Builds the error for an input that was rejected before the handler ran. */
  createInvalidInputError(problem: string): ToolError {
    return this.createError(
      'invalid_input',
      `${this.#label} was not called, as its input is wrong. ${problem}`,
      'none',
    );
  }

  get #timeoutMs(): number | undefined {
    return this.tool.timeoutMs ?? this.toolset.timeoutMs;
  }

  /** The handler may still be at work, so only a tool that is trusted to be read-only is known to have no effect. */
  #timeoutError(): ToolError {
    const timeoutMs = this.#timeoutMs as number;
    const isRead = this.tool.trusted && this.tool.annotations.readOnlyHint === true;
    const message =
      `${this.#label} did not finish in time (its timeoutMs is ${timeoutMs})` +
      (isRead ? '.' : ', so nobody knows whether it took effect.');
    const error: CallError = { reason: 'tool_error', message, code: ErrorCode.TIMEOUT, metadata: { timeoutMs } };
    return new ToolError(this.#address, error, isRead ? 'none' : 'unknown');
  }

  #invalidOutputError(problem: string, cause?: unknown): ToolError {
    const message = `${this.#label} did run, but its result breaks its outputSchema and was withheld. ${problem}`;
    return this.createError('invalid_output', message, 'done', cause);
  }

  /**
   * Converts an exception to an error that a script may see. Only a `ModuleError` or a `ToolResultError` keeps its
   * message. Pass `effect` if it is already known; otherwise it is inferred from the exception.
   */
  toToolError(thrown: unknown, effect?: Effect): ToolError {
    return runAtOnce(this.#convertException(thrown, effect));
  }

  /** It takes steps, because an error's metadata can be as large as a result. */
  *#convertException(thrown: unknown, effect?: Effect): Steps<ToolError> {
    if (thrown instanceof ModuleError) {
      const { code } = thrown;
      const copy = yield* tryCopyToJson(thrown.metadata);
      const metadata = copy && (yield* maskCopy(copy, this.secrets)).json;
      const error: CallError = { reason: 'tool_error', message: this.#maskMessage(thrown.message), code, metadata };
      const failureEffect = thrown instanceof RemoteModuleError ? thrown.effect : inferFailureEffect(code);
      return new ToolError(this.#address, error, effect ?? failureEffect, thrown);
    }
    if (thrown instanceof ToolResultError) {
      return this.createError('tool_error', thrown.message, effect ?? thrown.effect, thrown.cause);
    }
    const message = `${this.#label} failed with an unexpected error, whose details went to the host.`;
    return this.createError('exception', message, effect ?? 'unknown', thrown);
  }

  /** Builds an error for this call. The script sees `message`, and only the host sees `cause`. */
  createError(reason: CallErrorReason, message: string, effect: Effect, cause?: unknown): ToolError {
    return new ToolError(this.#address, { reason, message: this.#maskMessage(message) }, effect, cause);
  }

  #maskMessage(message: string): string {
    return maskAndTruncate(message, this.secrets, MAX_ERROR_MESSAGE_CHARS);
  }
}

/**
 * Returns the effect of a failure that the tool itself reported. Such a call changed nothing, except that after a
 * timeout or a network error nobody knows whether the remote service acted.
 */
function inferFailureEffect(code: unknown): Effect {
  return code === ErrorCode.TIMEOUT || code === ErrorCode.NETWORK_ERROR ? 'unknown' : 'none';
}

/** Explains why a toolset has no tool of this name: it is disabled, or it does not exist. */
export function describeUnknownTool(toolset: Toolset, tool: string): string {
  const reason = toolset.disabled.get(tool);
  if (reason !== undefined) return formatDisabledWarning(toolset.name, tool, reason);
  return `The module '${toolset.name}' has no tool '${tool}'.${didYouMean(tool, toolset.tools.keys())}`;
}
