// Sends requests to an authorisation server, and describes their failures without revealing a token.
import { type FetchLike, OAuthError } from '@modelcontextprotocol/client';
import { AUTH_REQUEST_TIMEOUT_MS } from '../../mcp/client/auth-provider.js';
import { describeError, mask } from '../../mcp/client/errors.js';
import { toOneLine } from '../../util/text.js';

const MAX_REASON_CHARS = 300;

export const fetchWithTimeout: FetchLike = (url, init) =>
  fetch(url, { ...init, signal: AbortSignal.timeout(AUTH_REQUEST_TIMEOUT_MS) });

/** `secrets` are those that the request carried, which the server's answer may repeat. */
export function describeOAuthError(error: unknown, secrets: readonly (string | undefined)[] = []): string {
  // These quote an answer that was not understood, which may hold new tokens.
  const isMalformed = error instanceof Error && /^(SyntaxError|\$?ZodError)$/.test(error.name);
  if (isMalformed) return 'The answer is not in the form that OAuth defines.';
  const reason =
    error instanceof OAuthError
      ? `The authorisation server answered ${error.code}: ${error.message.replace(/Invalid OAuth error response.*/s, 'not an OAuth error')}`
      : describeError(error);
  const known = secrets.filter((secret) => secret !== undefined);
  return toOneLine(mask(reason, known), MAX_REASON_CHARS).replace(/\.?$/, '.');
}

export const isLoopback = ({ hostname }: URL) => ['localhost', '127.0.0.1', '[::1]'].includes(hostname);
