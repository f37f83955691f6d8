// Starts the MCP servers and REST APIs of a config in parallel, builds executors over those that started, and closes
// them on exit.

import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { combinePolicies } from '../call/combine-policies.js';
import { askForWrites, type Policy } from '../call/policy.js';
import { DEFAULT_LIMITS } from '../core/limits.js';
import { createExecutor, type Executor, type ExecutorOptions } from '../executor.js';
import { connectMcp, type McpModule } from '../mcp/client/connect.js';
import { findAuthError } from '../mcp/client/errors.js';
import type { McpOptions } from '../mcp/client/options.js';
import { defineModule } from '../modules/define.js';
import { ErrorCode } from '../modules/module-error.js';
import type { Module } from '../modules/toolset.js';
import { moduleFromOpenApi } from '../openapi/module.js';
import { type Config, loadConfig } from './config/config.js';
import type { EntryReader } from './config/entry-reader.js';
import { selectSecrets } from './config/secrets.js';
import type { ServerEntry, ServerOptions, ServerSettings } from './config/servers.js';
import { listAutoApproveKeys, readAutoApproved } from './config/tool-restrictions.js';
import { CliError, EXIT_CODES, getErrorMessage } from './errors.js';
import { canLogIn, createAuthProvider } from './oauth/server-auth.js';
import type { Flags } from './program.js';
import { interruptSignal, onShutdown, unlessInterrupted } from './shutdown.js';
import { colorize, printStderr, printWarning } from './terminal.js';

const FIRST_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 60_000;

/** How starting one server went. */
export type StartResult = { name: string } & (
  | { module: Module; durationMs: number }
  | { skipped: string }
  // A result has `options` unless the error is a mistake in the server's entry.
  | { error: unknown; options?: ServerOptions | undefined }
);

export interface ServerHealth {
  name: string;
  status: 'up' | 'starting' | 'down' | 'skipped';
  /** Why it is down or skipped. */
  message?: string;
}

export interface ServerManagerOptions {
  /** Whether the servers act for several people. A login is then used only if its entry has `shared: true`. */
  multiUser?: boolean;
}

export class ServerManager {
  /** One promise for each server, in the config's order. None of them rejects. */
  readonly startResults: Promise<StartResult>[];
  /** Called when a server has started, or its tools have changed. */
  onToolsChanged = () => {};
  readonly #modules = new Map<string, Module | McpModule>();
  readonly #policies = new Map<string, Policy>();
  /** For each server, tests whether the config approves a tool in advance. It is filled only with --use-auto-approve. */
  readonly #autoApproved = new Map<string, (tool: string) => boolean>();
  /** Why each server that is not running failed at its latest attempt. */
  readonly #errors = new Map<string, unknown>();
  /** A module with no tools for each server that lacks a login. Its description lets the model tell the user what to do. */
  readonly #loginNotices = new Map<string, Module>();
  readonly #retries: Promise<void>[] = [];
  readonly #closeController = new AbortController();

  constructor(
    readonly config: Config,
    private readonly flags: Flags,
    private readonly options: ServerManagerOptions = {},
  ) {
    // Every server listens to this signal, and Node would warn about more than ten listeners.
    setMaxListeners(0, this.#closeController.signal);
    this.startResults = config.servers.map((entry) => this.#startServer(entry));
    onShutdown(async () => {
      this.#closeController.abort();
      await Promise.all([...this.startResults, ...this.#retries]);
      await Promise.all([...this.#modules.values()].map((module) => 'close' in module && module.close()));
    });
  }

  /** Whether any rule can make a call wait for approval, or deny it. */
  get hasPolicy(): boolean {
    return Boolean(
      this.config.options.policy || this.#policies.size > 0 || this.flags.ask || this.flags.useAutoApprove,
    );
  }

  /**
   * Builds an executor over the config's modules and the servers started so far, or those of them that `isOffered`
   * accepts. Flags override the config.
   */
  buildExecutor(overrides: Partial<ExecutorOptions> = {}, isOffered = (_module: string) => true): Executor {
    const { options, servers } = this.config;
    const { ask, useAutoApprove, typeCheck, maxInstructionChars = options.maxInstructionChars } = this.flags;
    const limits = Object.entries(this.flags).filter(([name]) => name in DEFAULT_LIMITS);
    const findModule = (name: string) => this.#modules.get(name) ?? this.#loginNotices.get(name) ?? [];
    const modules = [...options.modules, ...servers.flatMap(({ name }) => findModule(name))].filter(({ name }) =>
      isOffered(name),
    );
    const serverPolicy: Policy = (call) => this.#policies.get(call.module)?.(call) ?? 'allow';
    const flagPolicy: Policy = (call) =>
      this.#autoApproved.get(call.module)?.(call.tool) ? 'allow' : askForWrites(call);
    // The strictest verdict wins, so an approval in advance never overrides one of the config's own rules.
    const policies = [
      options.policy,
      this.#policies.size > 0 && serverPolicy,
      (ask || useAutoApprove) && flagPolicy,
    ].filter((policy) => !!policy);
    return createExecutor({
      ...options,
      modules,
      secrets: selectSecrets(
        options.secrets,
        modules.map(({ name }) => name),
      ),
      limits: { ...options.limits, ...Object.fromEntries(limits) },
      // An executor that has a policy tells the model about approvals, so it gets one only if there is a rule.
      policy: this.hasPolicy ? combinePolicies(policies) : undefined,
      typeCheck: typeCheck === false ? false : options.typeCheck,
      maxInstructionChars,
      ...overrides,
    });
  }

  /** Reports how each server of the config is now, from its latest use. It sends the servers nothing. */
  listHealth(): ServerHealth[] {
    return this.config.servers.map((entry) => {
      const { name } = entry;
      if ('skipped' in entry) return { name, status: 'skipped', message: entry.skipped };
      const module = this.#modules.get(name);
      const error = module ? 'connectionError' in module && module.connectionError : this.#errors.get(name);
      if (!error) return { name, status: module ? 'up' : 'starting' };
      // What a server wrote to its standard error may hold secrets, and every viewer of the console reads this.
      return { name, status: 'down', message: getErrorMessage(error).replace(/ It wrote:\n.*/s, '') };
    });
  }

  /**
   * Waits for every server, and prints a warning for each that fails. Throws if that leaves no modules at all.
   *
   * With `retry`, each server that failed is tried again until it starts. An HTTP server that is down is then no reason
   * to throw, because somebody else starts it, and may do so at any time.
   */
  async waitForServers({ retry = false } = {}): Promise<void> {
    const errors: unknown[] = [];
    let awaitsHttpServer = false;
    await Promise.all(
      this.startResults.map(async (pending) => {
        const result = await pending;
        if (!('error' in result) || interruptSignal.aborted || this.#closeController.signal.aborted) return;
        const { name, error, options } = result;
        errors.push(error);
        printWarning(getErrorMessage(error));
        if (!retry || !options) return;
        this.#retries.push(this.#retryServer(name, options));
        awaitsHttpServer ||= 'url' in ('openapi' in options ? options.openapi : options);
      }),
    );
    if (errors.length === 0 || awaitsHttpServer || this.#modules.size + this.config.options.modules.length > 0) return;
    const exitCode = errors.every((error) => error instanceof CliError) ? EXIT_CODES.usage : EXIT_CODES.unavailable;
    throw new CliError(`No server of ${this.flags.config} could be started.`, exitCode);
  }

  async #startServer(entry: ServerEntry): Promise<StartResult> {
    if ('skipped' in entry) return entry;
    const { name } = entry;
    const startedAt = performance.now();
    let options: ServerOptions | undefined;
    try {
      const settings = await entry.readSettings();
      this.#applyAutoApprove(name, settings.reader);
      options = this.#withLogin(name, settings);
      if (settings.policy) this.#policies.set(name, settings.policy);
      return { name, module: await this.#connect(name, options), durationMs: performance.now() - startedAt };
    } catch (error) {
      this.#recordError(name, error);
      return { name, error, options };
    }
  }

  #recordError(name: string, error: unknown): void {
    this.#errors.set(name, error);
    const authError = findAuthError(error);
    if (authError?.errorCode !== ErrorCode.UNAUTHORIZED) return void this.#loginNotices.delete(name);
    const description = `This server is not available. ${authError.message}`;
    this.#loginNotices.set(name, defineModule(name, { description }));
  }

  #withLogin(name: string, { options, reader }: ServerSettings): ServerOptions {
    if (!canLogIn(options)) return options;
    return { ...options, authProvider: createAuthProvider(name, options, reader, this.options.multiUser) };
  }

  #applyAutoApprove(name: string, reader: EntryReader): void {
    const { useAutoApprove } = this.flags;
    if (useAutoApprove) this.#autoApproved.set(name, readAutoApproved(reader));
    // The flag is unset, and not false, in the commands that call no tools.
    if (useAutoApprove !== false) return;
    for (const key of listAutoApproveKeys(reader)) {
      printWarning(`${reader.file.path}: ${reader.key}.${key} is ignored. To apply it, pass --use-auto-approve.`);
    }
  }

  /** Tries to connect, with twice the delay each time, until that works or the command ends. */
  async #retryServer(name: string, options: ServerOptions): Promise<void> {
    const { signal } = this.#closeController;
    for (let delayMs = FIRST_RETRY_DELAY_MS; !signal.aborted; delayMs = Math.min(delayMs * 2, MAX_RETRY_DELAY_MS)) {
      try {
        await sleep(delayMs, undefined, { signal });
        await this.#connect(name, options);
        return printStderr(colorize(`The ${'openapi' in options ? 'API' : 'MCP server'} '${name}' is now available.`));
      } catch (error) {
        this.#recordError(name, error);
        // The first failure was printed as a warning. One for each attempt would fill the client's log.
        if (this.flags.verbose && !signal.aborted) printWarning(getErrorMessage(error));
      }
    }
  }

  async #connect(name: string, options: ServerOptions): Promise<Module> {
    const module = await ('openapi' in options
      ? moduleFromOpenApi(name, { ...options.openapi, signal: this.#closeController.signal })
      : this.#connectMcp(name, options));
    this.#modules.set(name, module);
    this.onToolsChanged();
    return module;
  }

  #connectMcp(name: string, options: McpOptions): Promise<McpModule> {
    const { verbose, connectTimeoutMs } = this.flags;
    const onStderr = (line: string) => printStderr(colorize(`[${name}] ${line}`, 'dim'));
    return connectServer(name, {
      includeInstructions: options.trusted,
      ...options,
      ...(verbose && 'command' in options && { onStderr }),
      connectTimeoutMs: connectTimeoutMs ?? options.connectTimeoutMs,
      signal: this.#closeController.signal,
      onToolsChanged: () => this.onToolsChanged(),
    });
  }
}

/**
 * Many configs still say `"type": "sse"` of a server that has moved to Streamable HTTP, so that is tried second. If both
 * fail, the error is that of the transport that the config names, unless the other only lacks a login.
 */
function connectServer(name: string, options: McpOptions): Promise<McpModule> {
  const connecting = connectMcp(name, options);
  if (!('url' in options) || options.transport !== 'sse') return connecting;
  return connecting.catch((error) =>
    connectMcp(name, { ...options, transport: 'http' }).catch((httpError) =>
      Promise.reject(findAuthError(httpError) ? httpError : error),
    ),
  );
}

/** Loads the config, starts its servers and returns an executor. Returns `undefined` if the command is interrupted. */
export async function openExecutor(flags: Flags): Promise<Executor | undefined> {
  const config = await unlessInterrupted(loadConfig(flags.config));
  if (!config) return undefined;
  const servers = new ServerManager(config, flags);
  return unlessInterrupted(servers.waitForServers().then(() => servers.buildExecutor()));
}

export function requireConfig({ config }: Flags): void {
  if (!config) throw new CliError('This command needs --config FILE, or GLOVEBOX_CONFIG, to know the tools.');
}
