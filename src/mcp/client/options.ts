// The options of `connectMcp`, and their checks. The CLI runs the same checks on each server in a config file.

import type { AuthProvider, OAuthClientProvider } from '@modelcontextprotocol/client';
import type { JsonSchema } from '../../../declarations/index.js';
import { isRecord } from '../../../sandbox/json.js';
import { TRUST_CHECKS, type TrustSettings } from '../../modules/trust.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { checkHeaders, isHttpUrl, stringRecord } from '../../util/http.js';
import { checkOutputSchemas } from './pinned-schemas.js';

/** A tool as its server lists it. It is plain JSON, so a list can be saved. */
export interface McpTool {
  name: string;
  [field: string]: unknown;
}

/** A connected `Client` from version 1.x or 2.x of the MCP SDK. */
export interface McpClient {
  request(...args: never[]): Promise<unknown>;
  close(): Promise<void>;
}

/** A server that Glovebox starts as a child process. */
export interface StdioSource {
  command: string;
  args?: readonly string[] | undefined;
  /** The server gets these variables, and a few harmless ones from the host, such as PATH and HOME. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  cwd?: string | undefined;
  /** Called with each line that the server writes to its standard error. */
  onStderr?: ((line: string) => void) | undefined;
}

type HttpHeaders = Readonly<Record<string, string>>;

/** A server that Glovebox reaches over HTTP. */
export interface HttpSource {
  url: string | URL;
  /** A function is called before every request, so it can return a token that has been refreshed. */
  headers?: HttpHeaders | (() => HttpHeaders | Promise<HttpHeaders>) | undefined;
  /** Supplies the bearer token, and renews it when the server refuses it. It is either of the MCP SDK's two kinds. */
  authProvider?: AuthProvider | OAuthClientProvider | undefined;
  /** 'http' is Streamable HTTP, and 'sse' is the older HTTP with SSE. By default, the transport is detected. */
  transport?: 'http' | 'sse' | undefined;
}

/** A server that you connect to yourself, for example to offer it roots or sampling. */
export interface ClientSource {
  /**
   * If you pass a client, you close it. If you pass a function, the module calls it whenever it needs a client, and
   * closes the clients that it returns.
   */
  client: McpClient | (() => McpClient | Promise<McpClient>);
}

/** The options that apply to every kind of source. */
export interface McpSettings extends TrustSettings {
  description?: string | undefined;
  /** Whether to add the server's own `instructions` to the description, which the model reads. Default false. */
  includeInstructions?: boolean | undefined;
  /** The `tools` of an earlier module. With these, the module does not connect until the first call. */
  tools?: readonly McpTool[] | undefined;
  /** The names of the only tools to expose. A `*` matches any run of characters. */
  include?: readonly string[] | undefined;
  /** The names of tools to hide, even if `include` matches them. A `*` matches any run of characters. */
  exclude?: readonly string[] | undefined;
  /** Whether to send the executor's `context` with each call. Default false. */
  sendContext?: boolean | undefined;
  /**
   * A JSON Schema for each tool that declares no output, by tool name. It describes the value that scripts get, as
   * `executor.learnedSchemas()` does, so a list or text is under `result`.
   */
  outputSchemas?: Readonly<Record<string, JsonSchema>> | undefined;
  /** What a result that breaks its schema causes. Default 'error' for the server's schemas, and 'warn' for `outputSchemas`. */
  outputValidation?: 'error' | 'warn' | undefined;
  /** The time allowed for connecting, and the same again for listing the tools. Default 30,000. */
  connectTimeoutMs?: number | undefined;
  /** The time allowed for one call of a tool. By default, only the run's `timeoutMs` limits it. */
  timeoutMs?: number | undefined;
  /** Aborting it closes the module, even while it connects. */
  signal?: AbortSignal | undefined;
  /** Called after the module has switched to a tool list that differs from the one before. */
  onToolsChanged?: ((tools: readonly McpTool[]) => unknown) | undefined;
}

export type Source = StdioSource | HttpSource | ClientSource;
export type McpOptions = Source & McpSettings;

const stringArray = is.matching(
  (value) => value === null || (Array.isArray(value) && value.every((item) => typeof item === 'string')),
  'an array of strings',
);

const STDIO_CHECKS: OptionChecks<StdioSource> = {
  command: is.matching((value) => typeof value === 'string' && value !== '', "a program's name or path"),
  args: stringArray,
  env: stringRecord(() => is.string),
  cwd: is.string,
  onStderr: is.function,
};

const HTTP_CHECKS: OptionChecks<HttpSource> = {
  url: is.matching(isHttpUrl, 'an http or https URL, with any user name or password in headers'),
  headers(value, label) {
    if (typeof value !== 'function') checkHeaders(value, label);
  },
  authProvider(value, label) {
    const isProvider = (value: unknown) =>
      isRecord(value) && [value.tokens, value.token].some((method) => typeof method === 'function');
    is.matching(isProvider, "an OAuthClientProvider, or an object with a method 'token'")(value, label);
    if (isRecord(value) && value.dpop) throw new TypeError(`${label} uses DPoP, which needs your own 'client'.`);
  },
  transport: is.matching((value) => value === 'http' || value === 'sse', "'http' or 'sse'"),
};

const CLIENT_CHECKS: OptionChecks<ClientSource> = {
  client: is.matching(
    (value) => typeof value === 'function' || (isRecord(value) && typeof value.request === 'function'),
    'a Client, or a function that returns one',
  ),
};

const SETTING_CHECKS: OptionChecks<McpSettings> = {
  description: is.string,
  includeInstructions: is.boolean,
  tools: is.matching((value) => Array.isArray(value) && value.every(isMcpTool), "a module's saved `tools`"),
  include: stringArray,
  exclude: stringArray,
  ...TRUST_CHECKS,
  sendContext: is.boolean,
  outputSchemas: checkOutputSchemas,
  outputValidation: is.matching((value) => value === 'error' || value === 'warn', "'error' or 'warn'"),
  connectTimeoutMs: is.wholeNumber(),
  timeoutMs: is.wholeNumber(),
  signal: is.matching((value) => value instanceof AbortSignal, 'an AbortSignal'),
  onToolsChanged: is.function,
};

/** The checks for each kind of source, under the option that selects it. */
const SOURCE_CHECKS = { command: STDIO_CHECKS, url: HTTP_CHECKS, client: CLIENT_CHECKS };
const ALL_CHECKS = { ...STDIO_CHECKS, ...HTTP_CHECKS, ...CLIENT_CHECKS, ...SETTING_CHECKS };

/** Throws an error that starts with `label` and names the wrong option. It never quotes text, which may be a secret. */
export function checkMcpOptions(label: string, options: unknown): asserts options is McpOptions {
  checkOptions(label, options, ALL_CHECKS, `${label}.`);
  const given = options as Record<string, unknown>;

  const [kind, secondKind] = (['command', 'url', 'client'] as const).filter((key) => key in given);
  if (!kind || secondKind) throw new TypeError(`${label} needs exactly one of 'command', 'url' and 'client'.`);
  is.required(ALL_CHECKS[kind])(given[kind], `${label}.${kind}`);

  const misplaced = Object.keys(given).find((key) => !(key in SOURCE_CHECKS[kind] || key in SETTING_CHECKS));
  if (misplaced) throw new TypeError(`${label}.${misplaced} has no use beside '${kind}'.`);
}

export function isMcpTool(value: unknown): value is McpTool {
  return isRecord(value) && typeof value.name === 'string' && value.name !== '';
}
