// Makes one call of an operation: adds the credentials, sends the request, and turns the response into a result.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../../../sandbox/json.js';
import { MB } from '../../core/limits.js';
import { SECRETS_KEY, type Secrets, type ToolExtra } from '../../modules/extra.js';
import { maskSecrets } from '../../modules/mask-secrets.js';
import { ModuleError } from '../../modules/module-error.js';
import type { ToolOutput } from '../../modules/toolset.js';
import { wasNeverSent } from '../../util/http.js';
import type { ApiDocument } from '../document/document.js';
import type { Operation } from '../document/operation.js';
import type { OpenApiOptions } from '../options.js';
import type { FullResponse } from '../tools/full-response.js';
import { type Credentials, collectCredentials } from './credentials.js';
import { createCallError, describeReason, parseRetryAfter } from './errors.js';
import { buildNextInput, findNextLink } from './pagination.js';
import type { Input } from './path.js';
import { readWithLimit } from './read-with-limit.js';
import type { RequestParts } from './request.js';
import { decodeBody, decodeText } from './response.js';
import { type HttpRequest, send } from './send.js';

/** In base64, an attachment of this size still fits the default `maxToolResultBytes`. */
const DEFAULT_MAX_RESPONSE_BYTES = 16 * MB;
const MAX_ERROR_BYTES = MB;
const MAX_RETRIES = 3;

/** After a wait for Retry-After, the call must have this long left to send the request again and use its result. */
const RETRY_MARGIN_MS = 500;

/** The longest wait for Retry-After where no `timeoutMs` applies, as in `callTool`. */
const DEFAULT_WAIT_MS = 10_000;

export interface CallSettings {
  readonly document: ApiDocument;
  readonly options: OpenApiOptions;
  readonly operation: Operation;
  readonly isRead: boolean;
}

interface Call extends CallSettings {
  readonly extra: ToolExtra;
  readonly credentials: Credentials;
  /** The method and the path's template. The real URL is never shown, as it may hold a key. */
  readonly label: string;
  mask<T extends Json>(value: T): T;
}

interface Reply {
  readonly response: Response;
  readonly url: URL;
  readonly wasRedirected: boolean;
  /** It is `undefined` if the body was too large. */
  readonly bytes: Buffer | undefined;
}

/** Throws a `ModuleError` unless the API answers with a 2xx status. */
export async function callOperation(
  settings: CallSettings,
  input: Input,
  parts: RequestParts,
  extra: ToolExtra,
): Promise<ToolOutput> {
  const { operation, options } = settings;
  const { method, server } = operation;
  const label = `${method} ${operation.path}`;
  if (!server) throw ModuleError.configurationError(`${label} was not sent: the host must give the API a baseUrl.`);

  const credentials = await collectCredentials(operation, options, extra);
  const mask = <T extends Json>(value: T) => maskSecrets(credentials.mask(value), extra._meta[SECRETS_KEY] as Secrets);
  const call = { ...settings, extra, credentials, label, mask };
  if (operation.takesIdempotencyKey) parts.headers.set('idempotency-key', extra.idempotencyKey);
  // The texts are joined, because resolving a path such as //example.com against the server would change the host.
  const url = new URL(server.origin + server.pathname.replace(/\/$/, '') + parts.target);

  const reply = await exchangeWithRetries({ method, url, headers: parts.headers, body: parts.body }, call);
  if (!reply.response.ok) throw createStatusError(reply, call);
  if (!reply.bytes) {
    const limit = `maxResponseBytes is ${options.maxResponseBytes ?? DEFAULT_MAX_RESPONSE_BYTES}`;
    const message = `${label} succeeded, but its response is too large (${limit}). Ask it for less.`;
    throw createCallError({ message, mayHaveWritten: !call.isRead, status: reply.response.status });
  }
  const output = await decodeBody(operation, reply.response.headers, reply.bytes);
  return input.withResponse ? { ...output, value: buildFullResponse(output.value, input, reply, call) } : output;
}

async function exchangeWithRetries(request: HttpRequest, call: Call): Promise<Reply> {
  const { signal, getTimeLeftMs } = call.extra;
  for (let retries = 0; ; retries++) {
    const reply = await exchange(request, call);
    const { status, headers } = reply.response;
    if (status !== 429 || !call.isRead || retries === MAX_RETRIES) return reply;
    const waitMs = (parseRetryAfter(headers.get('retry-after')) ?? Infinity) * 1000;
    if (waitMs > (getTimeLeftMs ? getTimeLeftMs() - RETRY_MARGIN_MS : DEFAULT_WAIT_MS)) return reply;
    try {
      await sleep(waitMs, undefined, { signal });
    } catch {
      return reply;
    }
  }
}

/** Sends a request and reads its response. Throws if the connection fails. */
async function exchange(request: HttpRequest, { options, credentials, extra, label, isRead }: Call): Promise<Reply> {
  const { fetch, maxResponseBytes = DEFAULT_MAX_RESPONSE_BYTES } = options;
  let wasRedirected = false;
  const onRedirect = () => {
    wasRedirected = true;
  };
  try {
    const { response, url } = await send(request, { credentials, signal: extra.signal, fetch, onRedirect });
    // The status of a failure says enough, even if its body breaks off.
    const bytes = await (response.ok
      ? readWithLimit(response.body, maxResponseBytes)
      : readWithLimit(response.body, MAX_ERROR_BYTES).catch(() => undefined));
    return { response, url, wasRedirected, bytes };
  } catch (cause) {
    const wasSent = wasRedirected || !wasNeverSent(cause);
    const message = wasSent
      ? `${label} got no complete response.`
      : `${label} was not sent: the API could not be reached.`;
    throw createCallError({ message, mayHaveWritten: wasSent && !isRead, cause });
  }
}

function createStatusError({ response, url, wasRedirected, bytes }: Reply, call: Call): ModuleError {
  const { status, headers } = response;
  const reason = describeReason(
    bytes ? decodeText(bytes, headers.get('content-type')) : response.statusText,
    call.mask,
  );
  const retryAfter = parseRetryAfter(headers.get('retry-after'));
  const sentences = [
    `${call.label} failed with HTTP ${status}${reason ? `: ${reason}` : '.'}`,
    status < 400 && headers.has('location') && 'Its redirect was not followed.',
    retryAfter !== undefined && `Try again in ${retryAfter} s.`,
    [401, 403, 404].includes(status) && explainMissingCredentials(url, status, call),
  ];
  // A proxy sends a 408 or a 5xx without knowing what the server did. A redirect may come after the write was made.
  const wasRejected = status >= 400 && status < 500 && status !== 408 && !wasRedirected;
  return createCallError({
    message: sentences.filter(Boolean).join(' '),
    mayHaveWritten: !call.isRead && !wasRejected,
    status,
    retryAfter,
  });
}

function explainMissingCredentials(url: URL, status: number, { credentials, operation }: Call): string | undefined {
  if (!credentials.isEmpty) {
    if (credentials.allows(url)) return undefined;
    return `No credentials were sent, because the host has not named ${url.origin} in baseUrl or credentialOrigins.`;
  }
  const ways = operation.security.map((way) => way.map(({ secretName }) => `'${secretName}'`).join(' with '));
  return ways.length > 0 && status !== 404
    ? `No credentials were sent. The host can set the secret ${ways.join(' or ')}.`
    : undefined;
}

function buildFullResponse(body: unknown, input: Input, { response, url }: Reply, call: Call): FullResponse {
  const { document, operation, label, isRead } = call;
  const link = findNextLink(response.headers.get('link'), url);
  const next = link && buildNextInput(document, operation, input, link);
  // With a `next` of null, the script would take the first page for the whole list.
  if (link && !next && isRead) {
    const message = `${label} has a next page, but its link changes no parameter that the API's document declares.`;
    throw createCallError({ message, mayHaveWritten: false });
  }
  const headers = [...response.headers].filter(([name]) => !CREDENTIAL_HEADER.test(name));
  return { status: response.status, headers: call.mask(Object.fromEntries(headers)), body, next: next ?? null };
}

const CREDENTIAL_HEADER = /^(set-cookie2?|authorization|authentication-info)$/;
