// The options of `createHttpGateway`, with their checks.
import { TOOLBOX_OPTION_CHECKS } from '../agent/toolbox-options.js';
import type { RunEvent } from '../core/result.js';
import type { Executor } from '../executor.js';
import { EXECUTOR_OPTIONS } from '../executor-options.js';
import type { Store } from '../store/store.js';
import { is, type OptionChecks } from '../util/check-options.js';
import { isHttpUrl } from '../util/http.js';

/** Somebody who has signed in. It may have fields of your own, for `executorFor` to read. */
export interface GatewayUser {
  /** The scope of this user's runs, and the owner of their sessions. */
  id: string;
}

type MaybePromise<T> = T | Promise<T>;

export interface HttpGatewayOptions<User extends GatewayUser = GatewayUser> {
  /** Says who sent a request, or returns `undefined` to refuse it with 401. It must not read the body. */
  authenticate(request: Request): MaybePromise<User | undefined>;
  /**
   * Returns the user's executor, whose `scope` must be `user.id`, or `undefined` to refuse them with 403. It is called
   * for each request.
   */
  executorFor(user: User): MaybePromise<Executor | undefined>;
  /** Holds the sessions and the counts of requests. All replicas must share it. It may be the executors' store. */
  store: Store;
  /** The address of the MCP endpoint, as clients see it. Its host is allowed, in place of the loopback names. */
  url?: string | undefined;
  /** More names that the `Host` header may have, without a port. */
  allowedHosts?: readonly string[] | undefined;
  /** More host names that the `Origin` header may have, besides those that `Host` may have. */
  allowedOrigins?: readonly string[] | undefined;
  /** Tells clients where to get a token, through protected resource metadata. It needs `url`. */
  oauth?: { issuer: string; scopes?: readonly string[] | undefined } | undefined;
  /** The address of the console. The reply for a run that waits for approval links to it. */
  consoleUrl?: string | undefined;
  /** Lets users approve their own calls, in a client that can show a form. Default false. */
  selfApprove?: boolean | undefined;
  /** Default 2 MB. */
  maxBodyBytes?: number | undefined;
  /** For each user, over all replicas. Default 600. */
  maxRequestsPerMinute?: number | undefined;
  /** The most characters that the model reads of one run. Default 20,000. */
  maxResultChars?: number | undefined;
  onEvent?: ((event: RunEvent, user: User) => unknown) | undefined;
}

export const DEFAULT_MAX_BODY_BYTES = 2 * 1024 * 1024;
export const DEFAULT_MAX_REQUESTS_PER_MINUTE = 600;

export const checkStrings = is.matching(
  (value) => Array.isArray(value) && value.every((item) => typeof item === 'string' && item !== ''),
  'an array of strings that are not empty',
);

export const checkUrl = is.matching(
  (value) => typeof value === 'string' && isHttpUrl(value) && !/[?#]/.test(value),
  'an HTTP URL with no query, fragment or password',
);

/** Whoever could change what such a URL returns could sign in as anybody. */
export const checkSecureUrl = is.matching(
  (value) => typeof value === 'string' && isSecureUrl(value),
  'an HTTPS URL, or an HTTP URL on localhost or 127.0.0.1',
);

export function isSecureUrl(url: string): boolean {
  if (!isHttpUrl(url)) return false;
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || ['localhost', '127.0.0.1'].includes(hostname);
}

export function checkIssuer(value: unknown, label: string): void {
  is.required(checkSecureUrl)(value, label);
  checkUrl(value, label);
}

const isHostName = (name: unknown) => typeof name === 'string' && /^([\w.-]+|\[[\da-f:]+\])$/i.test(name);

const checkHostNames = is.matching(
  (value) => Array.isArray(value) && value.every(isHostName),
  "an array of host names with no scheme, port or *, such as ['tools.example.com']",
);

export const HTTP_GATEWAY_OPTIONS: OptionChecks<HttpGatewayOptions> = {
  authenticate: is.required(is.function),
  executorFor: is.required(is.function),
  store: is.required(EXECUTOR_OPTIONS.store),
  url: checkUrl,
  allowedHosts: checkHostNames,
  allowedOrigins: checkHostNames,
  oauth: is.object({ issuer: checkIssuer, scopes: checkStrings }),
  consoleUrl: checkUrl,
  selfApprove: is.boolean,
  maxBodyBytes: is.wholeNumber(),
  maxRequestsPerMinute: is.wholeNumber(),
  maxResultChars: TOOLBOX_OPTION_CHECKS.maxResultChars,
  onEvent: is.function,
};
