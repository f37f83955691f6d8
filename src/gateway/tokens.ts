// Authenticates requests by bearer tokens that were handed out in advance.
import { isRecord } from '../../sandbox/json.js';
import { sha256 } from '../util/hash.js';
import type { GatewayUser } from './options.js';

/** Failed attempts are not limited, so a token must be too long to guess. */
const MIN_TOKEN_CHARS = 16;

export function readBearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
}

/** The error never quotes the token. */
export function checkToken(token: unknown, label: string): void {
  if (typeof token === 'string' && token.length >= MIN_TOKEN_CHARS && /^[!-~]+$/.test(token)) return;
  throw new TypeError(
    `${label} must have at least ${MIN_TOKEN_CHARS} ASCII characters, and no spaces or line breaks. ` +
      'Make one with `openssl rand -hex 32`.',
  );
}

/** Returns an `authenticate` function. `tokens` has each user's token under their id. */
export function createTokenAuthenticator(
  tokens: Readonly<Record<string, string | undefined>>,
): (request: Request) => GatewayUser | undefined {
  if (!isRecord(tokens)) throw new TypeError("createTokenAuthenticator takes each user's token under their id.");
  // Tokens are looked up by their hash, so the time that it takes says nothing about them.
  const idsByHash = new Map<string, string>();
  for (const [id, token] of Object.entries(tokens)) {
    checkToken(token, `The token of '${id}'`);
    const hash = sha256(token as string);
    if (idsByHash.has(hash)) throw new TypeError(`'${idsByHash.get(hash)}' and '${id}' have the same token.`);
    idsByHash.set(hash, id);
  }
  return (request) => {
    const id = idsByHash.get(sha256(readBearerToken(request) ?? ''));
    return id === undefined ? undefined : { id };
  };
}
