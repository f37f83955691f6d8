// Authenticates requests by JWT access tokens, which are checked against the keys that their issuer publishes.
import { discoverAuthorizationServerMetadata } from '@modelcontextprotocol/client';
import { OAuthError, OAuthErrorCode } from '@modelcontextprotocol/server';
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import { checkIssuer, checkSecureUrl, checkStrings, type GatewayUser } from './options.js';
import { readBearerToken } from './tokens.js';

export interface JwtOptions {
  /** The token's `iss` must be exactly this. */
  issuer: string;
  /** The token's `aud` must include this. For MCP clients, it is usually the address of the MCP endpoint. */
  audience: string;
  /** Refuses a token whose `aud` includes this too, so that no token opens both the gateway and the console. */
  excludedAudience?: string | undefined;
  /** The address of the issuer's keys. By default, it is read from the issuer's metadata. */
  jwksUrl?: string | undefined;
  /** The claim that holds the user's id. Default 'sub'. */
  userClaim?: string | undefined;
  /** The OAuth scopes that a token must have. */
  scopes?: readonly string[] | undefined;
}

export interface JwtUser extends GatewayUser {
  claims: Readonly<Record<string, unknown>>;
}

const checkFilled = is.matching((value) => typeof value === 'string' && value !== '', 'a string that is not empty');

export const JWT_OPTIONS: OptionChecks<JwtOptions> = {
  issuer: checkIssuer,
  audience: is.required(checkFilled),
  excludedAudience: checkFilled,
  jwksUrl: checkSecureUrl,
  userClaim: checkFilled,
  scopes: checkStrings,
};

const CLOCK_TOLERANCE_SECONDS = 5;
const DISCOVERY_TIMEOUT_MS = 5000;
/** Anybody can send a token, so after a failure the issuer is left alone for this long. */
const DISCOVERY_RETRY_MS = 1000;

/** These mean that the token is bad. Any other error means that the issuer's keys could not be read. */
const TOKEN_ERRORS = [
  errors.JWTExpired,
  errors.JWTInvalid,
  errors.JWSInvalid,
  errors.JWSSignatureVerificationFailed,
  errors.JWKSNoMatchingKey,
  errors.JWKSMultipleMatchingKeys,
  errors.JOSENotSupported,
];

/** Returns an `authenticate` function. That throws if the issuer's keys cannot be read, as the token may be good. */
export function createJwtAuthenticator(options: JwtOptions): (request: Request) => Promise<JwtUser | undefined> {
  checkOptions('The options argument of createJwtAuthenticator', options, JWT_OPTIONS);
  const { issuer, audience, excludedAudience, userClaim = 'sub', scopes = [] } = options;
  const getKey = options.jwksUrl ? createRemoteJWKSet(new URL(options.jwksUrl)) : discoverKeys(issuer);
  const expected = { issuer, audience, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };

  const warnedClaims = new Set<string>();

  /** A client learns only that its token is refused. The host is told why, once for each claim, as its settings may be wrong. */
  function warnOfClaim(claim: string): undefined {
    if (warnedClaims.has(claim)) return;
    warnedClaims.add(claim);
    const rules: Record<string, string> = {
      iss: `must be exactly ${issuer}`,
      aud: `must include ${audience}${excludedAudience === undefined ? '' : `, and not ${excludedAudience}`}`,
    };
    const rule = rules[claim] ?? 'is missing or not valid';
    process.emitWarning(`A JWT that its issuer had signed was refused: its claim '${claim}' ${rule}.`, {
      code: 'GLOVEBOX_GATEWAY',
    });
  }

  async function verify(token: string): Promise<JWTPayload | undefined> {
    try {
      return (await jwtVerify(token, getKey, expected)).payload;
    } catch (cause) {
      // The claims are checked after the signature, so a stranger cannot cause this.
      if (cause instanceof errors.JWTClaimValidationFailed) return warnOfClaim(cause.claim);
      if (TOKEN_ERRORS.some((type) => cause instanceof type)) return undefined;
      throw new Error(`The keys of the issuer ${issuer} could not be read. ${cause}`, { cause });
    }
  }

  return async (request) => {
    const claims = await verify(readBearerToken(request) ?? '');
    if (!claims) return undefined;
    const id = claims[userClaim];
    if (typeof id !== 'string' || id === '') return warnOfClaim(userClaim);
    if (excludedAudience !== undefined && [claims.aud].flat().includes(excludedAudience)) return warnOfClaim('aud');
    // Some issuers let a person enter any address, and only mark it as not verified.
    if (userClaim === 'email' && String(claims.email_verified) === 'false') return warnOfClaim('email_verified');
    const granted = listScopes(claims);
    if (scopes.every((scope) => granted.includes(scope))) return { id, claims };
    throw new OAuthError(OAuthErrorCode.InsufficientScope, `The token needs the scopes: ${scopes.join(' ')}`);
  };
}

/** RFC 9068 has `scope`, with spaces between the names. Some issuers use `scp`, as such a string or as an array. */
function listScopes({ scope, scp }: JWTPayload): string[] {
  return [scope ?? scp ?? []].flat().flatMap((names) => String(names).split(' '));
}

/** Finds the issuer's keys when the first token arrives, so that the gateway can start while the issuer is down. */
function discoverKeys(issuer: string): JWTVerifyGetKey {
  let keys: Promise<JWTVerifyGetKey> | undefined;

  async function discover(): Promise<JWTVerifyGetKey> {
    const signal = AbortSignal.timeout(DISCOVERY_TIMEOUT_MS);
    const metadata: Record<string, unknown> | undefined = await discoverAuthorizationServerMetadata(issuer, {
      fetchFn: (url, init) => fetch(url, { ...init, signal }),
    });
    if (!metadata?.jwks_uri) throw new Error('No metadata with a jwks_uri was found. If it is up, set jwksUrl.');
    checkSecureUrl(metadata.jwks_uri, 'Its jwks_uri');
    return createRemoteJWKSet(new URL(String(metadata.jwks_uri)));
  }

  return async (header, token) => {
    keys ??= discover().catch((error) => {
      setTimeout(() => (keys = undefined), DISCOVERY_RETRY_MS).unref();
      throw error;
    });
    return (await keys)(header, token);
  };
}
