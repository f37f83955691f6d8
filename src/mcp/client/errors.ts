// Converts errors from the SDK and the network to Glovebox's errors, with the right effect: 'unknown' if the tool may
// have run, and 'none' if it cannot have. Errors are recognised by their fields and not with `instanceof`, because the
// host may supply a client from SDK 1.x.
import { ProtocolErrorCode } from '@modelcontextprotocol/client';
import { isRecord } from '../../../sandbox/json.js';
import { maskSecrets } from '../../modules/mask-secrets.js';
import { ErrorCode, ModuleError } from '../../modules/module-error.js';
import { ToolResultError } from '../../modules/tool-result.js';
import { listCauses, wasNeverSent } from '../../util/http.js';
import { truncate } from '../../util/text.js';
import { isInvalidOutputMessage } from './sdk-messages.js';

/** The JSON-RPC errors that a server returns before it runs a tool, each with the code that the script sees. */
const REFUSAL_CODES = new Map<unknown, ErrorCode>([
  [ProtocolErrorCode.ParseError, ErrorCode.INVALID_INPUT],
  [ProtocolErrorCode.InvalidRequest, ErrorCode.INVALID_INPUT],
  [ProtocolErrorCode.InvalidParams, ErrorCode.INVALID_INPUT],
  [ProtocolErrorCode.MethodNotFound, ErrorCode.NOT_FOUND],
  [ProtocolErrorCode.MissingRequiredClientCapability, ErrorCode.NOT_IMPLEMENTED],
  [ProtocolErrorCode.UrlElicitationRequired, ErrorCode.UNAUTHORIZED],
]);

/** The most of a response body, or of an error's `data`, that a script is shown. */
const MAX_REASON_CHARS = 2000;
/** Matches the start of the SDKs' message for a failed POST, which the body follows. Only HTTP with SSE adds the status. */
const FAILED_POST_PREFIX = /^(?:Streamable HTTP error: )?Error POSTing to endpoint(?: \(HTTP (\d+)\))?: /;

interface AuthErrorOptions {
  errorCode?: ErrorCode;
  /** What only the host is told. */
  hostDetail?: string;
  /** Set if the server refused the request. Otherwise, the provider failed. */
  response?: { status: number; text: string };
  cause?: unknown;
}

/** A request could not be authorised with its `authProvider`. A script may see the message. */
export class AuthError extends Error {
  override readonly name = 'AuthError';
  readonly errorCode: ErrorCode;
  readonly hostDetail: string | undefined;
  /** These two have the form of the SDK's errors. 'NOT_CONNECTED' rules out another attempt, which could start a second login. */
  readonly code: 'REFUSED' | 'NOT_CONNECTED';
  readonly data: AuthErrorOptions['response'];

  constructor(message: string, { errorCode = ErrorCode.UNAUTHORIZED, hostDetail, response, cause }: AuthErrorOptions) {
    super(message, { cause });
    this.errorCode = errorCode;
    this.hostDetail = hostDetail;
    this.code = response ? 'REFUSED' : 'NOT_CONNECTED';
    this.data = response;
  }
}

export function findAuthError(error: unknown): AuthError | undefined {
  return (listCauses(error) as unknown[]).find((cause) => cause instanceof AuthError);
}

/** Returns the HTTP status that caused an error, if there is one. */
export function findHttpStatus(error: unknown): number | undefined {
  // The causes of an `AuthError` are about the authorisation server.
  const authError = findAuthError(error);
  if (authError) return authError.data?.status;
  for (const { data, code, message, name, constructor: errorClass } of listCauses(error)) {
    if ([name, (errorClass as { name?: string })?.name].includes('UnauthorizedError')) return 401;
    if (name === 'InsufficientScopeError') return 403;
    // SDK 2.x puts the status in `data.status`, and SDK 1.x puts it in `code`.
    if (typeof code === 'string' && isRecord(data) && typeof data.status === 'number') return data.status;
    if (typeof code === 'number' && code > 0 && /^(Streamable HTTP|SSE) error/.test(String(message))) return code;
    const postStatus = FAILED_POST_PREFIX.exec(String(message))?.[1];
    if (postStatus) return Number(postStatus);
  }
  return undefined;
}

/** Whether the error is the server's own answer to a request, and not a failure of the connection. */
export function isJsonRpcError(error: unknown): boolean {
  const [{ code, message, name } = {}] = listCauses(error);
  return (
    findHttpStatus(error) === undefined && typeof code === 'number' && message !== undefined && name !== 'AbortError'
  );
}

/** Returns the body of the HTTP response that caused an error, or an empty string. */
function findResponseBody(error: unknown): string {
  for (const { data, message } of listCauses(error)) {
    if (isRecord(data) && typeof data.text === 'string') return data.text;
    if (FAILED_POST_PREFIX.test(String(message))) return String(message).replace(FAILED_POST_PREFIX, '');
  }
  return '';
}

/** Formats what a server said, for a script. Masking comes first, because the cut could fall inside a secret. */
function formatReason(label: string, text: string, secrets: readonly string[]): string {
  return text && ` ${label}: ${truncate(mask(text, secrets), MAX_REASON_CHARS)}`;
}

export const mask = (text: string, secrets: readonly string[]) =>
  maskSecrets(text, Object.fromEntries(secrets.entries()));

function statusToErrorCode(status: number | undefined): ErrorCode {
  if (status === 401 || status === 403) return ErrorCode.UNAUTHORIZED;
  return status === 429 ? ErrorCode.RATE_LIMIT_EXCEEDED : ErrorCode.API_ERROR;
}

/** The cause is not enumerable, because it is for the host only. */
function createModuleError(code: ErrorCode, message: string, cause: unknown): ModuleError {
  return Object.defineProperty(new ModuleError(code, message), 'cause', { value: cause });
}

function describeStatus(status: number): string {
  const advice = statusToErrorCode(status) === ErrorCode.UNAUTHORIZED ? ' Check its credentials.' : '';
  return `It answered HTTP ${status}.${advice}`;
}

/** Describes an error to the developer. A script must not see the text, which may hold paths and the server's logs. */
export function describeError(error: unknown, secrets: readonly string[] = []): string {
  const authError = findAuthError(error);
  if (authError) return [authError.message, authError.hostDetail ?? []].flat().join(' ');
  const status = findHttpStatus(error);
  if (status !== undefined) return describeStatus(status);
  const causes = listCauses(error);
  const networkError = causes.some(({ message }) => message === 'fetch failed') ? causes.at(-1) : undefined;
  if (networkError) return `It could not be reached: ${networkError.message || networkError.code}.`;
  return mask(String(causes[0]?.message ?? error), secrets);
}

/** Builds the error that the developer sees when connecting fails. */
export function toConnectError(serverName: string, error: unknown, secrets: readonly string[]): ModuleError {
  const message = `Could not connect to the MCP server '${serverName}'. ${describeError(error, secrets)}`;
  return createModuleError(findAuthError(error)?.errorCode ?? statusToErrorCode(findHttpStatus(error)), message, error);
}

/** Builds the error that a script sees when its call did not reach the tool. The details go in the cause. */
export function toNotSentError(serverName: string, error: unknown, secrets: readonly string[]): ModuleError {
  const status = findHttpStatus(error);
  const isRefusal = status !== undefined && status >= 400 && status < 500;
  // The body of a 4xx says what the caller must change. That of a 5xx may hold the server's internals.
  const reason = isRefusal ? formatReason('It said', findResponseBody(error).trim(), secrets) : '';
  const authError = findAuthError(error);
  const statusDetail = status === undefined ? '' : ` ${describeStatus(status)}${reason}`;
  // An `AuthError` may end in a command to copy, so the server's own text must not follow it.
  const details = authError ? `${reason}${reason ? '\n' : ' '}${authError.message}` : statusDetail;
  const problem = isRefusal ? 'refused it' : 'is not available';
  const cause = toConnectError(serverName, error, secrets);
  return createModuleError(
    cause.code,
    `The call was not made: the MCP server '${serverName}' ${problem}.${details}`,
    cause,
  );
}

/** Builds the error that a script sees when its call failed after it was passed to the transport. */
export function toCallError(serverName: string, error: unknown, secrets: readonly string[]): Error {
  const status = findHttpStatus(error);
  // 408 and 5xx do not count as rejections, because a proxy returns them without knowing what the server did.
  const wasRejected = status !== undefined && status < 500 && status !== 408;
  if (wasRejected || wasNeverSent(error)) return toNotSentError(serverName, error, secrets);

  if (isJsonRpcError(error)) {
    const [{ code, message, data } = {}] = listCauses(error);
    // `data` holds what the message leaves out, such as the link at which the user must sign in.
    const details = formatReason('Details', data === undefined || data === null ? '' : JSON.stringify(data), secrets);
    const reason = mask(String(message), secrets) + details;
    const refusalCode = isInvalidOutputMessage(String(message)) ? undefined : REFUSAL_CODES.get(code);
    if (refusalCode) {
      return createModuleError(refusalCode, `The MCP server '${serverName}' refused the call: ${reason}`, error);
    }
    return new ToolResultError(
      `The call to the MCP server '${serverName}' failed, and may have taken effect: ${reason}`,
      'unknown',
      error,
    );
  }
  const detail = status === undefined ? '' : ` ${describeStatus(status)}`;
  return createModuleError(
    ErrorCode.NETWORK_ERROR,
    `The MCP server '${serverName}' gave no usable answer. The call may have taken effect.${detail}`,
    error,
  );
}
