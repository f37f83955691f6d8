// Obtains a grant with OAuth's authorisation code flow and PKCE, as the MCP specification describes it.
import { spawn } from 'node:child_process';
import {
  computeScopeUnion,
  exchangeAuthorization,
  OAuthError,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { withTimeout } from '../../util/abort.js';
import { CliError } from '../errors.js';
import { colorize, printStderr } from '../terminal.js';
import type { Discovery } from './discovery.js';
import { type Grant, withTokens } from './grant-file.js';
import { RedirectListener } from './redirect-listener.js';
import { describeOAuthError, fetchWithTimeout } from './requests.js';
import type { OAuthSettings } from './settings.js';

const LOGIN_TIMEOUT_MINUTES = 10;
const CLIENT_ADVICE =
  'Register a client with the provider, and put its id in the entry, as "oauth": { "clientId": "…" }.';

export interface AuthorizeOptions extends OAuthSettings {
  opensBrowser: boolean;
}

export async function authorize({ metadata, resource }: Discovery, options: AuthorizeOptions): Promise<Grant> {
  // A server that knows this scope gives no refresh token without it.
  const offlineScope = metadata.scopes_supported?.find((scope) => scope === 'offline_access');
  const scope = computeScopeUnion(options.scope, offlineScope);
  const listener = await RedirectListener.start(options.redirectUri);
  try {
    const { redirectUri, state } = listener;
    const client = options.client ?? (await register(metadata, redirectUri, scope));
    const request = { metadata, clientInformation: client, resource };
    const started = await startAuthorization(metadata.issuer, { ...request, redirectUrl: redirectUri, scope, state });
    showLink(started.authorizationUrl, redirectUri, options.opensBrowser);
    const reason = new Error(`The login was not finished within ${LOGIN_TIMEOUT_MINUTES} minutes.`);
    const redirect = await withTimeout(LOGIN_TIMEOUT_MINUTES * 60_000, (signal) => listener.waitForRedirect(signal), {
      reason,
    });

    const { codeVerifier } = started;
    const answer = readRedirect(redirect, metadata);
    const sentAt = Date.now();
    const exchange = { ...request, ...answer, codeVerifier, redirectUri, fetchFn: fetchWithTimeout };
    const tokens = await exchangeAuthorization(metadata.issuer, exchange).catch((error) => {
      throw new CliError(describeOAuthError(error, [answer.authorizationCode, codeVerifier, client.client_secret]));
    });
    return withTokens({ resource, authorizationServer: metadata, client, scope }, tokens, sentAt);
  } finally {
    listener.close();
  }
}

/** Each login registers anew. A server may have forgotten an earlier client, and would say so only in the browser. */
async function register(metadata: Discovery['metadata'], redirectUri: string, scope: string | undefined) {
  if (!metadata.registration_endpoint) {
    throw new CliError(`Its authorisation server does not let clients register themselves. ${CLIENT_ADVICE}`);
  }
  const clientMetadata = {
    client_name: 'Glovebox',
    application_type: 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'].filter(
      (type) => type === 'authorization_code' || metadata.grant_types_supported?.includes(type) !== false,
    ),
    response_types: ['code'],
    // Glovebox needs no secret, but some servers insist on giving every client one.
    token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find(
      (method) => metadata.token_endpoint_auth_methods_supported?.includes(method) !== false,
    ),
  };
  return registerClient(metadata.issuer, { metadata, clientMetadata, scope, fetchFn: fetchWithTimeout }).catch(
    (error) => {
      throw new CliError(`${describeOAuthError(error)} ${CLIENT_ADVICE}`);
    },
  );
}

/** The issuer is checked first, because not even an error from another authorisation server may be shown (RFC 9207). */
function readRedirect(params: URLSearchParams, metadata: Discovery['metadata']) {
  const iss = params.get('iss') ?? undefined;
  const issParameterSupported = metadata.authorization_response_iss_parameter_supported === true;
  validateAuthorizationResponseIssuer({ iss, expectedIssuer: metadata.issuer, issParameterSupported });
  const error = params.get('error');
  if (error !== null) throw new OAuthError(error, params.get('error_description') ?? 'no reason given');
  return { authorizationCode: params.get('code') ?? '', iss };
}

function showLink({ href }: URL, redirectUri: string, opensBrowser: boolean): void {
  printStderr(`To log in, open this link in a browser:\n\n${colorize(href)}\n`);
  printStderr(`A browser on another machine will end at a page on ${new URL(redirectUri).host} that does not load.`);
  printStderr("Paste that page's whole address here, and press Enter.");
  if (!opensBrowser) return;
  const openers: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };
  const [command = 'xdg-open', ...args] = process.env.BROWSER
    ? [process.env.BROWSER]
    : (openers[process.platform] ?? []);
  // If no browser starts, the user still has the link.
  spawn(command, [...args, href], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
