// The options of `moduleFromOpenApi`, and their checks. The CLI runs the same checks on each API in a config file.
import { isRecord } from '../../sandbox/json.js';
import type { ToolExtra } from '../modules/extra.js';
import { TRUST_CHECKS, type TrustSettings } from '../modules/trust.js';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import { checkHeaders, isHttpUrl } from '../util/http.js';

/** What a predicate in `include` or `exclude` is told about an operation. */
export interface OpenApiOperation {
  /** The name of its tool. */
  name: string;
  operationId: string | undefined;
  /** In upper case, such as 'GET'. */
  method: string;
  /** As the document writes it, such as '/pets/{id}'. */
  path: string;
  tags: readonly string[];
  deprecated: boolean;
}

/** Tool names or operation ids, in which `*` matches any characters. Or a function that picks operations. */
export type OperationFilter = readonly string[] | ((operation: OpenApiOperation) => boolean);

type HeaderValues = Readonly<Record<string, string>>;

/** Give exactly one of `document`, `url` and `file`. */
export interface OpenApiOptions<Locals = unknown> extends TrustSettings {
  /** The document as an object, or as JSON or YAML text. An object is read lazily, so do not change it afterwards. */
  document?: string | object | undefined;
  /** Where to download the document. */
  url?: string | URL | undefined;
  /** Where to read the document on disk. */
  file?: string | URL | undefined;
  /** The API's address. It replaces the document's own, and it may be sent credentials. */
  baseUrl?: string | URL | undefined;
  /** Other origins that may be sent credentials, such as 'https://uploads.example.com'. */
  credentialOrigins?: readonly string[] | undefined;
  /** Values for the variables in the document's server URLs. */
  serverVariables?: Readonly<Record<string, string>> | undefined;
  /** Headers for each request. They count as credentials. */
  headers?: HeaderValues | ((extra: ToolExtra<Locals>) => HeaderValues | Promise<HeaderValues>) | undefined;
  /** The only operations to expose. */
  include?: OperationFilter | undefined;
  /** Operations to hide. */
  exclude?: OperationFilter | undefined;
  /** Default: the document's title. */
  description?: string | undefined;
  /** Default 'warn', because real APIs often break their own documents. */
  outputValidation?: 'error' | 'warn' | undefined;
  /** A response is dropped as soon as it grows past this size. Default 16 MB. */
  maxResponseBytes?: number | undefined;
  /** How long one call may take, with its redirects and retries. By default, only the run's `timeoutMs` limits it. */
  timeoutMs?: number | undefined;
  /** Sends each request, in place of the global `fetch`. It must honour `redirect: 'manual'`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** Aborting it stops the download of the document. */
  signal?: AbortSignal | undefined;
}

const isStringArray = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

const isOrigin = (text: string) => isHttpUrl(text) && new URL(text).href === `${new URL(text).origin}/`;

const filter = is.matching(
  (value) => typeof value === 'function' || isStringArray(value),
  'an array of strings, or a function',
);

const CHECKS: OptionChecks<OpenApiOptions> = {
  ...TRUST_CHECKS,
  document: is.matching(
    (value) => typeof value === 'string' || (isRecord(value) && !ArrayBuffer.isView(value)),
    'an object, or JSON or YAML text',
  ),
  url: is.matching(isHttpUrl, 'an http or https URL, with any user name or password in headers'),
  file: is.matching((value) => typeof value === 'string' || value instanceof URL, 'a path'),
  baseUrl: is.matching(
    (value) => isHttpUrl(value) && !/[?#]/.test(String(value)),
    'an http or https URL with no query, and with any user name or password in headers',
  ),
  credentialOrigins: is.matching(
    (value) => isStringArray(value) && value.every(isOrigin),
    "an array of origins with no path, such as 'https://uploads.example.com'",
  ),
  serverVariables: is.matching(
    (value) => isRecord(value) && isStringArray(Object.values(value)),
    'an object of strings',
  ),
  headers: (value, label) => typeof value === 'function' || checkHeaders(value, label),
  include: filter,
  exclude: filter,
  description: is.string,
  outputValidation: is.matching((value) => value === 'error' || value === 'warn', "'error' or 'warn'"),
  maxResponseBytes: is.wholeNumber(),
  timeoutMs: is.wholeNumber(),
  fetch: is.function,
  signal: is.matching((value) => value instanceof AbortSignal, 'an AbortSignal'),
};

/** Throws an error that starts with `label` and names the wrong option. It never quotes text, which may be a secret. */
export function checkOpenApiOptions(label: string, options: unknown): asserts options is OpenApiOptions {
  checkOptions(label, options, CHECKS, `${label}.`);
  const { document, url, file } = options as OpenApiOptions;
  if ([document, url, file].filter((source) => source !== undefined).length !== 1) {
    throw new TypeError(`${label} needs exactly one of 'document', 'url' and 'file'.`);
  }
}
