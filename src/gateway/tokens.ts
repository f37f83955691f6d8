// Authenticates requests by bearer tokens that were handed out in advance.
import { isRecord } from '../../sandbox/json.js';
import { sha256 } from '../util/hash.js';
import type { GatewayUser } from './options.js';

/** Failed attempts are not limited, so a token must be too long to guess. */
const MIN_TOKEN_CHARS = 16;
/** The syntax of RFC 6750. It refuses what is put in a token's place by mistake, such as `$NAME` or an email address. */
const TOKEN_SYNTAX = /^[\w.~+/-]+=*$/;

const isToken = (value: unknown) =>
  typeof value === 'string' && value.length >= MIN_TOKEN_CHARS && TOKEN_SYNTAX.test(value);

/** Returns an id to quote in an error. One that could be a token is left out, as the two may have been swapped. */
export const maskId = (id: string) => (isToken(id) ? '…' : id);

export function readBearerToken(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
}

/** The error never quotes the token. */
export function checkToken(token: unknown, label: string): void {
  if (isToken(token)) return;
  throw new TypeError(
    `${label} must have at least ${MIN_TOKEN_CHARS} characters, which are letters, digits or - . _ ~ + / and may end in =. ` +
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
    checkToken(token, `The token of '${maskId(id)}'`);
    const hash = sha256(token as string);
    if (idsByHash.has(hash)) throw new TypeError(`'${idsByHash.get(hash)}' and '${id}' have the same token.`);
    idsByHash.set(hash, id);
  }
  return (request) => {
    const id = idsByHash.get(sha256(readBearerToken(request) ?? ''));
    return id === undefined ? undefined : { id };
  };
}
