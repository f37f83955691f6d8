// Finds out where and how to log in to an MCP server, and checks that doing so is safe.
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  resourceUrlFromServerUrl,
} from '@modelcontextprotocol/client';
import { connectMcp } from '../../mcp/client/connect.js';
import type { HttpSource, McpOptions } from '../../mcp/client/options.js';
import { ErrorCode } from '../../modules/module-error.js';
import { CliError } from '../errors.js';
import { fetchWithTimeout, isLoopback } from './requests.js';

export interface Discovery {
  metadata: AuthorizationServerMetadata;
  /** The name under which to ask for a token for the MCP server (RFC 8707). */
  resource: string;
  /** The scopes that the MCP server asks for. */
  scope: string | undefined;
}

export async function discover(name: string, options: McpOptions & HttpSource): Promise<Discovery> {
  const serverUrl = new URL(options.url);
  requireHttps(serverUrl, 'Its URL');
  const { resourceMetadataUrl, scope } = await fetchChallenge(name, options);
  // A proxy in front of the MCP server may need the entry's headers. No other origin gets them.
  const fetchFn: FetchLike = (url, init) => {
    const headers = new URL(url).origin === serverUrl.origin ? (options.headers as Record<string, string>) : {};
    return fetchWithTimeout(url, {
      ...init,
      headers: { ...headers, ...Object.fromEntries(new Headers(init?.headers)) },
    });
  };
  if (resourceMetadataUrl) requireHttps(resourceMetadataUrl, 'Its metadata');
  const found = await discoverOAuthServerInfo(serverUrl, { resourceMetadataUrl, fetchFn });
  const { authorizationServerMetadata: metadata, resourceMetadata } = found;
  if (!metadata) {
    throw new CliError(
      'It publishes no OAuth metadata. If it takes an API key, put that in the "headers" of its entry.',
    );
  }
  const { issuer, authorization_endpoint, token_endpoint, registration_endpoint } = metadata;
  for (const url of [issuer, authorization_endpoint, token_endpoint, registration_endpoint ?? []].flat()) {
    requireHttps(new URL(url), 'Its authorisation server');
  }
  // The MCP specification requires this, because a server without PKCE would silently ignore it.
  if (!metadata.code_challenge_methods_supported?.includes('S256')) {
    throw new CliError(`Its authorisation server, ${issuer}, does not say that it supports PKCE with S256.`);
  }

  // Otherwise a server could obtain a token that is meant for another. The query is left out, as it may hold a key.
  const resource = resourceMetadata?.resource ?? serverUrl.origin + serverUrl.pathname.replace(/^\/$/, '');
  if (!checkResourceAllowed({ requestedResource: resourceUrlFromServerUrl(serverUrl), configuredResource: resource })) {
    throw new CliError(`It asks for a token for another server, ${resource}.`);
  }
  return { metadata, resource, scope: scope ?? resourceMetadata?.scopes_supported?.join(' ') };
}

/** Connects with no token, and returns what the server says in its refusal. Some servers refuse only certain calls. */
async function fetchChallenge(name: string, options: McpOptions & HttpSource) {
  let challenge: ReturnType<typeof extractWWWAuthenticateParams> | undefined;
  const authProvider = {
    token: async () => undefined,
    async onUnauthorized({ response }: { response: Response }) {
      challenge = extractWWWAuthenticateParams(response);
    },
  };
  try {
    // Without `transport`, both are tried.
    await (await connectMcp(name, { ...options, transport: undefined, authProvider })).close();
  } catch (error) {
    if ((error as { code?: unknown }).code !== ErrorCode.UNAUTHORIZED) throw error;
  }
  return challenge ?? {};
}

function requireHttps(url: URL, subject: string): void {
  if (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url))) return;
  throw new CliError(`${subject} must use https, or others on the network could read or change the login.`);
}
