// The options of `createConsole`, and the checks of them and of what the host's functions return.
import type { Executor } from '../executor.js';
import type { Store } from '../store/store.js';
import { is, type OptionChecks } from '../util/check-options.js';

/** Somebody who has signed in. With neither `scopes` nor `scopePrefix`, they see every run. */
export interface ConsoleIdentity {
  /** Recorded as `by` in each of their decisions. */
  id: string;
  /** A viewer can only read. An approver can also decide. */
  role: 'viewer' | 'approver';
  /** Limits them to the runs of these scopes, and any that `scopePrefix` adds. An empty list allows none. */
  scopes?: readonly string[] | undefined;
  /** Limits them to the runs whose scope starts with this, and any that `scopes` adds. */
  scopePrefix?: string | undefined;
}

/** The state of an MCP server or a REST API, for the Tools page. */
export interface ServerHealth {
  /** The name of its module. */
  name: string;
  status: 'up' | 'starting' | 'down' | 'skipped';
  /** Why it is down or skipped. Viewers see this, so it must hold no secret. */
  message?: string | undefined;
}

type MaybePromise<T> = T | Promise<T>;

export interface ConsoleOptions {
  /** The store that your executors use. It must be able to list runs, as all the built-in stores can. */
  store: Store;
  /**
   * Says who sent a request for data, or returns `undefined` to refuse it. It can read your app's cookie, or the header
   * `Authorization: Bearer …`, which carries the token that a person enters on the sign-in screen.
   */
  authenticate(request: Request): MaybePromise<ConsoleIdentity | undefined>;
  /**
   * Returns the executor of a scope, or `undefined` if it has none. A decision resumes a run with it, and the Tools page
   * shows its tools. The scope is `undefined` for a run that has none, and on the Tools page until a user is chosen.
   * Without this option, the console is read-only.
   */
  executorFor?: ((scope: string | undefined) => MaybePromise<Executor | undefined>) | undefined;
  /** Reports each server's health. An open Tools page calls it every few seconds. */
  servers?: (() => MaybePromise<readonly ServerHealth[]>) | undefined;
  /** Your app's sign-in page. If it is set, the console links to it, and does not ask for a token. */
  signInUrl?: string | undefined;
}

export const CONSOLE_OPTIONS: OptionChecks<ConsoleOptions> = {
  store: is.required(
    is.matching((store) => Boolean((store as Store | null)?.log), 'a store with a `log`, so that it can list runs'),
  ),
  authenticate: is.required(is.function),
  executorFor: is.function,
  servers: is.function,
  signInUrl: is.matching(
    (url) => typeof url === 'string' && /^(\/|https?:\/\/)/.test(url),
    'a path that starts with /, or an HTTP URL',
  ),
};

const isFilledString = (value: unknown) => typeof value === 'string' && value !== '';

/** Unknown keys are refused, because a misspelt `scopes` would let somebody see every run. */
export const IDENTITY_FIELDS: OptionChecks<ConsoleIdentity> = {
  id: is.required(is.matching(isFilledString, 'a string that is not empty')),
  role: is.required(is.matching((role) => role === 'viewer' || role === 'approver', "'viewer' or 'approver'")),
  scopes: is.matching(
    (scopes) => Array.isArray(scopes) && scopes.every((scope) => typeof scope === 'string'),
    'an array of strings',
  ),
  scopePrefix: is.matching(isFilledString, 'a string that is not empty'),
};
