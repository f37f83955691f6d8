// The options of an executor and of its methods, with their checks.
import { isRecord, type Json } from '../sandbox/json.js';
import type { AroundCall, Policy } from './call/policy.js';
import type { SavedScript } from './catalogue/saved-scripts.js';
import { checkDecisions, type Decisions } from './core/decisions.js';
import type { Limits } from './core/limits.js';
import type { RunEvent, RunResult } from './core/result.js';
import { checkSources, type Source } from './core/sources.js';
import type { ModuleContext, Secrets } from './modules/extra.js';
import type { ToolFilter } from './modules/filter-toolsets.js';
import { type Module, TOOLSET } from './modules/toolset.js';
import type { Pool } from './pool/pool.js';
import type { Store } from './store/store.js';
import { is, type OptionChecks } from './util/check-options.js';

export interface ExecutorOptions<Locals = unknown> {
  modules: readonly Module<Locals>[];
  /** Scripts that the model can call as `scripts[name](input)`. Each runs within its caller's run. */
  scripts?: readonly SavedScript[] | undefined;
  /** The host's own value for this request. Tools and the policy see it, and it is never serialised. */
  locals?: Locals;
  context?: Partial<ModuleContext>;
  /** Keyed by the module's name, then by the secret's. A module sees only its own. */
  secrets?: Readonly<Record<string, Secrets | undefined>>;
  /** The owner of these runs, such as a tenant and conversation. No other scope can see them. */
  scope?: string;
  /** Who these runs count against when the pool is shared out, such as a customer. The default is the scope. */
  tenant?: string | undefined;
  limits?: Partial<Limits>;
  policy?: Policy<NoInfer<Locals>>;
  aroundCall?: AroundCall<NoInfer<Locals>>;
  /** Chooses the tools that this executor offers. The others can be neither seen nor called. */
  tools?: ToolFilter | undefined;
  /** Called once a run is stored as paused with an approval that is new, so that you can notify whoever decides. */
  onApproval?: ((run: PausedRun) => unknown) | undefined;
  store?: Store;
  /** Keeps every run whole in the store, for `inspect`, `list` and `replay`, until this long after it ends. */
  history?: { keepMs: number } | undefined;
  pool?: Pool;
  /** The IANA time zone of scripts' dates, such as 'Europe/Paris'. The default is UTC. */
  timeZone?: string | undefined;
  /** Whether to check each script before it runs. Default true. */
  typeCheck?: boolean;
  /** Past this size, `instructions()` returns an index in place of the declarations. */
  maxInstructionChars?: number;
}

/** A paused run's result, with the scope that an executor needs in order to resume it. */
export type PausedRun = RunResult & { status: 'paused'; scope?: string | undefined };

export interface ExecutionOptions {
  signal?: AbortSignal | undefined;
  onEvent?: ((event: RunEvent) => unknown) | undefined;
}

export interface RunOptions extends ExecutionOptions {
  /** The script's `state` global. Default `{}`. */
  state?: Json | undefined;
  /** The script's `input` global, as a saved script has. Without it, there is no such global. */
  input?: Json | undefined;
  /** Replaces the executor's `timeZone`. */
  timeZone?: string | undefined;
  limits?: Partial<Limits> | undefined;
  /** The id of the failed run that this one corrects. A write that it made is not made again. */
  retryOf?: string | undefined;
  /**
   * The tools whose results had reached the script's author or `state`: `[]` at first, and then the last result's `seen`.
   * Without it, the author is assumed to have read untrusted text.
   */
  seen?: readonly Source[] | undefined;
  /** What the user typed in this conversation. The data-flow guard trusts its words. */
  userText?: string | undefined;
}

export type CheckOptions = Pick<RunOptions, 'input'>;

export interface ResumeOptions extends ExecutionOptions {
  /** A decision for each approval id. */
  decisions: Decisions;
}

/** A century. */
const MAX_KEEP_MS = 36_525 * 86_400_000;

const checkTimeZone = is.matching(isTimeZone, "the name of an IANA time zone, such as 'Europe/Paris'");

export const EXECUTOR_OPTIONS: OptionChecks<ExecutorOptions> = {
  modules: checkModules,
  // `defineSavedScripts` checks each one.
  scripts: is.matching(Array.isArray, 'an array of { name, description, code }'),
  locals: is.anything,
  context: is.anything,
  secrets: checkSecrets,
  scope: is.string,
  tenant: is.string,
  limits: is.anything,
  policy: is.function,
  aroundCall: is.function,
  tools: is.function,
  onApproval: is.function,
  store: checkStore,
  history: is.object({ keepMs: is.required(is.wholeNumber(1, MAX_KEEP_MS)) }),
  pool: is.anything,
  timeZone: checkTimeZone,
  typeCheck: is.boolean,
  maxInstructionChars: is.wholeNumber(),
};

const EXECUTION_OPTIONS: OptionChecks<ExecutionOptions> = {
  // A polyfilled signal is accepted too.
  signal: is.matching((value) => isRecord(value) && typeof value.addEventListener === 'function', 'an AbortSignal'),
  onEvent: is.function,
};

export const RUN_OPTIONS: OptionChecks<RunOptions> = {
  ...EXECUTION_OPTIONS,
  state: is.anything,
  input: is.anything,
  timeZone: checkTimeZone,
  limits: is.anything,
  retryOf: is.string,
  seen: checkSources,
  userText: is.string,
};

export const CHECK_OPTIONS: OptionChecks<CheckOptions> = { input: is.anything };

export const RESUME_OPTIONS: OptionChecks<ResumeOptions> = { ...EXECUTION_OPTIONS, decisions: checkDecisions };

function checkModules(modules: unknown): void {
  if (!Array.isArray(modules) || modules.some((module) => typeof module?.[TOOLSET] !== 'function')) {
    throw new TypeError('modules must be an array of modules from defineModule() or `await connectMcp()`.');
  }
  const names = modules.map(({ name }: Module) => name);
  const duplicate = names.find((name, index) => names.indexOf(name) !== index);
  if (duplicate !== undefined) throw new TypeError(`Two modules are named '${duplicate}'.`);
}

function checkSecrets(secrets: unknown = {}): void {
  if (isRecord(secrets) && Object.values(secrets).every((own) => own === undefined || isRecord(own))) return;
  throw new TypeError("secrets go under their module's name: { 'you/mail': { API_KEY: value } }.");
}

/** An offset such as '+02:00' is refused, because Node 20 could not resume a run that has one. */
function isTimeZone(timeZone: unknown): boolean {
  if (typeof timeZone !== 'string' || !/^[a-z]/i.test(timeZone)) return false;
  try {
    return Boolean(new Intl.DateTimeFormat('en-US', { timeZone }));
  } catch {
    return false;
  }
}

function checkStore(store: unknown): void {
  const { get, compareAndSet } = Object(store) as Partial<Store>;
  if (store === undefined || (typeof get === 'function' && typeof compareAndSet === 'function')) return;
  throw new TypeError('store must have the methods get and compareAndSet.');
}
