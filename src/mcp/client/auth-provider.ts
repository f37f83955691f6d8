// Sends requests with the token of an `authProvider`, and has the provider renew a token that the server refuses.
//
// The SDK's transports can do that too, but they renew once for each refused request. Calls that race would then spend
// one refresh token several times, which an authorisation server takes for theft, and answers by revoking the grant.
import {
  type AuthProvider,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  OAuthError,
} from '@modelcontextprotocol/client';
import { ErrorCode, ModuleError } from '../../modules/module-error.js';
import { AuthError, mask } from './errors.js';
import { maskResponse } from './mask-response.js';

export type McpAuthProvider = AuthProvider | OAuthClientProvider;

/** The key of a method with which the CLI's provider says what to do when the server refuses a request for good. */
export const ADVISE = Symbol('advise');

export interface AdvisingProvider extends AuthProvider {
  /** `missingScope` is set if the token is valid, but does not allow the request. */
  [ADVISE](missingScope: string | undefined): string;
}

/** The time allowed for each request to an authorisation server. Every call to the MCP server waits for it. */
export const AUTH_REQUEST_TIMEOUT_MS = 30_000;
/** A response can only repeat the token of its own request, or of one that was sent a little earlier or later. */
const MAX_MASKED_TOKENS = 4;

/** Each provider's latest renewal, which may have ended. Several modules can share one provider. */
const renewals = new WeakMap<McpAuthProvider, Promise<void>>();

export class Authorizer {
  #recentTokens: string[] = [];

  constructor(
    private readonly provider: McpAuthProvider,
    private readonly serverUrl: URL,
    /** Sends a request to the MCP server, with the host's own headers. */
    private readonly send: FetchLike,
  ) {}

  readonly fetch: FetchLike = async (url, init) => {
    const { provider } = this;
    const earlierRenewal = renewals.get(provider);
    await earlierRenewal?.catch(() => {});
    const token = await this.#getToken();
    let response = await this.#sendWithToken(url, init, token);
    if (!isAuthChallenge(response)) return response;

    // A renewal that began since this request did serves it too.
    if (renewals.get(provider) === earlierRenewal) renewals.set(provider, this.#renew(token, response.clone()));
    await renewals.get(provider);
    const newToken = await this.#getToken();
    // A server checks the token before it runs a tool, so it is safe to send the request again.
    if (newToken !== token) response = await this.#sendWithToken(url, init, newToken);
    if (!isAuthChallenge(response) || !(ADVISE in provider)) return response;

    const { status } = response;
    const missingScope = status === 403 ? (extractWWWAuthenticateParams(response).scope ?? '') : undefined;
    const advice = `It answered HTTP ${status}. ${(provider as AdvisingProvider)[ADVISE](missingScope)}`;
    throw new AuthError(advice, { response: { status, text: await response.text() } });
  };

  async #sendWithToken(url: string | URL, init: RequestInit | undefined, token: string | undefined): Promise<Response> {
    const headers = new Headers(init?.headers);
    if (token) headers.set('Authorization', `Bearer ${token}`);
    const response = await this.send(url, { ...init, headers });
    return token ? maskResponse(response, () => this.#recentTokens) : response;
  }

  async #getToken(): Promise<string | undefined> {
    const { provider } = this;
    try {
      const token = isOAuthProvider(provider) ? (await provider.tokens())?.access_token : await provider.token();
      if (!token) return undefined;
      // The error of `Headers` would quote the token.
      if (typeof token !== 'string' || /[^ -~]/.test(token))
        throw new Error('Its token is not one line of ASCII text.');
      this.#recentTokens = [...new Set([token, ...this.#recentTokens])].slice(0, MAX_MASKED_TOKENS);
      return token;
    } catch (error) {
      throw this.#toAuthError(error);
    }
  }

  async #renew(refusedToken: string | undefined, response: Response): Promise<void> {
    if ((await this.#getToken()) !== refusedToken) return;
    const { provider, serverUrl } = this;
    const fetchFn = this.#fetchForRenewal;
    try {
      if (isOAuthProvider(provider)) await renewOAuthGrant(provider, response, { serverUrl, fetchFn });
      else if (response.status === 401) await provider.onUnauthorized?.({ response, serverUrl, fetchFn });
    } catch (error) {
      throw this.#toAuthError(error);
    }
  }

  /** The host's headers are for the MCP server, so an authorisation server elsewhere does not get them. */
  readonly #fetchForRenewal: FetchLike = (url, init) => {
    const send = new URL(url).origin === this.serverUrl.origin ? this.send : fetch;
    return send(url, { signal: AbortSignal.timeout(AUTH_REQUEST_TIMEOUT_MS), ...init });
  };

  /** As with a tool's handler, a script sees the message of a `ModuleError`, and of no other exception. */
  #toAuthError(cause: unknown): AuthError {
    if (cause instanceof ModuleError) {
      const errorCode = cause.code === ErrorCode.UNAUTHORIZED ? cause.code : ErrorCode.API_ERROR;
      return new AuthError(mask(cause.message, this.#recentTokens), { errorCode });
    }
    // The description of an OAuth error may repeat the refresh token.
    const reason = cause instanceof OAuthError ? cause.code : cause instanceof Error ? cause.message : String(cause);
    return new AuthError('Its authProvider failed.', { hostDetail: mask(reason, this.#recentTokens), cause });
  }
}

const isOAuthProvider = (provider: McpAuthProvider): provider is OAuthClientProvider =>
  'tokens' in provider && typeof provider.tokens === 'function';

/** Whether another token could make the request succeed. */
function isAuthChallenge(response: Response): boolean {
  if (response.status === 401) return true;
  return response.status === 403 && extractWWWAuthenticateParams(response).error === 'insufficient_scope';
}

/** Refreshes the tokens. If that cannot help, the SDK asks the provider to send its user to log in, and this throws. */
async function renewOAuthGrant(
  provider: OAuthClientProvider,
  response: Response,
  options: { serverUrl: URL; fetchFn: FetchLike },
): Promise<void> {
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
  // A refresh cannot add a scope. The new grant must also keep the scopes of the old one.
  const stepUp = response.status === 403 && {
    scope: computeScopeUnion((await provider.tokens())?.scope, scope),
    forceReauthorization: true,
  };
  if ((await auth(provider, { ...options, resourceMetadataUrl, scope, ...stepUp })) === 'REDIRECT') {
    throw new ModuleError(ErrorCode.UNAUTHORIZED, 'The user must log in to it first.');
  }
}
