// Decides who may use the gateway: it checks where a request comes from and who sent it, and tells a client where to
// get a token.
import {
  bearerAuthChallengeResponse,
  getOAuthProtectedResourceMetadataUrl,
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  OAuthError,
  OAuthErrorCode,
  type OAuthMetadata,
  oauthMetadataResponse,
  originValidationResponse,
} from '@modelcontextprotocol/server';
import type { GatewayUser, HttpGatewayOptions } from './options.js';

type AccessOptions = Pick<HttpGatewayOptions, 'url' | 'allowedHosts' | 'allowedOrigins' | 'oauth'>;

export function listAllowedHosts({ url, allowedHosts = [] }: AccessOptions): string[] {
  return [...(url ? [new URL(url).hostname] : localhostAllowedHostnames()), ...allowedHosts];
}

/** Refuses a request for another host name. A web page sends those after it has pointed its own name at this server. */
export function refuseOtherHost(request: Request, options: AccessOptions): Response | undefined {
  // A request that arrived over HTTP/2, or was made in this process, has its host only in its URL.
  const host = request.headers.get('host') ?? new URL(request.url).host;
  return hostHeaderValidationResponse(new Request(request.url, { headers: { host } }), listAllowedHosts(options));
}

export function refuseOtherOrigin(request: Request, options: AccessOptions): Response | undefined {
  return originValidationResponse(request, [...listAllowedHosts(options), ...(options.allowedOrigins ?? [])]);
}

/** Answers a request for the protected resource metadata of RFC 9728. Returns `undefined` for any other request. */
export function serveMetadata(request: Request, { url, oauth }: AccessOptions): Response | undefined {
  if (!url || !oauth || !new URL(request.url).pathname.startsWith('/.well-known/oauth-protected-resource')) return;
  return oauthMetadataResponse(request, {
    // For this document, the SDK reads only the issuer.
    oauthMetadata: { issuer: oauth.issuer } as OAuthMetadata,
    resourceServerUrl: new URL(url),
    resourceName: 'Glovebox',
    ...(oauth.scopes && { scopesSupported: [...oauth.scopes] }),
  });
}

/** Returns the request's user, or the response that asks the client for a better token. */
export async function authenticateUser<User extends GatewayUser>(
  request: Request,
  options: HttpGatewayOptions<User>,
): Promise<User | Response> {
  const { url, oauth } = options;
  try {
    const user = await options.authenticate(request);
    if (!user) throw new OAuthError(OAuthErrorCode.InvalidToken, 'Send a valid token, as Authorization: Bearer TOKEN.');
    if (typeof user.id === 'string' && user.id !== '') return user;
    throw new TypeError('authenticate must return undefined, or an object whose id is a string that is not empty.');
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error;
    return bearerAuthChallengeResponse(error, {
      requiredScopes: [...(oauth?.scopes ?? [])],
      ...(url && oauth && { resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(new URL(url)) }),
    });
  }
}
