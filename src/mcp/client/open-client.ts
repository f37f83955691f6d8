// Opens an SDK client to a server, with whichever transport and protocol version the server supports.
//
// As in the SDK, "modern" means MCP revision 2026-07-28 and "legacy" means the revisions before it. The SDK first sends
// a probe request to find out whether a server is modern. The fallbacks here are for servers that mishandle the probe.
import { existsSync } from 'node:fs';
import {
  Client,
  type ClientOptions,
  type FetchLike,
  ProtocolError,
  ProtocolErrorCode,
  SSEClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { abortable } from '../../util/abort.js';
import { listCauses, wasNeverSent } from '../../util/http.js';
import { PACKAGE_INFO } from '../constants.js';
import { findAuthError, findHttpStatus } from './errors.js';
import type { ClientSource, HttpSource, Source, StdioSource } from './options.js';
import { HttpTransport, ProcessTransport } from './transports.js';

/** A connected client, and the way to release it. */
export interface ClientHandle {
  /** A client that the host supplied may be from SDK 1.x, which lacks the methods for the modern protocol. */
  client: Client;
  close(): Promise<void>;
}

/** The probe needs a timeout on stdio, because some legacy servers never answer it. */
const PROBE_TIMEOUT_MS = 5000;
/** The longest timeout that Node allows. It turns the SDK's timeouts off, because signals end our requests. */
export const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** The statuses with which a server that only has the oldest transport, HTTP with SSE, rejects Streamable HTTP. */
const WRONG_TRANSPORT_STATUSES = [400, 404, 405];
/** The statuses which mean that a server is busy or down, and so say nothing about its protocol. */
const UNAVAILABLE_STATUSES = [408, 429, 502, 503, 504];

export interface OpenOptions {
  signal: AbortSignal;
  /** The time after which `signal` aborts. */
  timeoutMs: number;
  /** Sends the requests to an HTTP server. */
  fetch?: FetchLike | undefined;
}

type Negotiation = ClientOptions['versionNegotiation'];
const LEGACY_ONLY: Negotiation = { mode: 'legacy' };
const withProbe = (timeoutMs: number): Negotiation => ({ mode: 'auto', probe: { timeoutMs } });

/** Connects to the source. If that fails or is aborted, no process or connection is left open. */
export function openClient(source: Source, options: OpenOptions): Promise<ClientHandle> {
  if ('command' in source) return openStdioClient(source, options.signal);
  return 'url' in source ? openHttpClient(source, options) : openSuppliedClient(source, options.signal);
}

async function openStdioClient(source: StdioSource, signal: AbortSignal): Promise<ClientHandle> {
  let transport = new ProcessTransport(source);
  try {
    const handle = await handshake(transport, withProbe(PROBE_TIMEOUT_MS), signal).catch((error) => {
      if (signal.aborted || isSpawnError(error)) throw error;
      // Either the probe crashed a legacy server, or a modern-only server started too slowly for the probe and then
      // rejected the legacy handshake. Start the server again, and use the protocol that it needs.
      const isModern = error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion;
      transport = new ProcessTransport(source);
      return handshake(transport, isModern ? withProbe(NO_TIMEOUT_MS) : LEGACY_ONLY, signal);
    });
    void transport.trackDescendants();
    return handle;
  } catch (error) {
    throw new Error(describeStartError(error, source, transport.stderrTail.trim()), { cause: error });
  }
}

const isSpawnError = (error: unknown) => listCauses(error).some(({ syscall }) => String(syscall).startsWith('spawn'));

function describeStartError(error: unknown, { command, cwd }: StdioSource, stderrTail: string): string {
  const [{ code, message } = {}] = listCauses(error);
  if (!isSpawnError(error)) {
    const problem = code === 'CONNECTION_CLOSED' ? 'It exited before it answered.' : String(message);
    return stderrTail ? `${problem} It wrote:\n${stderrTail}` : problem;
  }
  if (cwd !== undefined && !existsSync(cwd)) return `Its working folder '${cwd}' does not exist.`;
  if (code !== 'ENOENT') return `The command '${command}' could not be started (${code}).`;
  return `The command '${command}' was not found.${command.includes(' ') ? ' Its arguments go in args.' : ''}`;
}

async function openHttpClient(source: HttpSource, options: OpenOptions): Promise<ClientHandle> {
  if (source.transport === 'sse') return openSseClient(source, options);
  try {
    return await openStreamableClient(source, options);
  } catch (error) {
    if (source.transport === 'http' || !hasStatus(error, WRONG_TRANSPORT_STATUSES)) throw error;
    return openSseClient(source, options).catch((sseError) => {
      throw findAuthError(sseError) ?? error;
    });
  }
}

function openSseClient({ url }: HttpSource, { signal, fetch = globalThis.fetch }: OpenOptions): Promise<ClientHandle> {
  // This transport keeps only the message of an error from `fetch`.
  let authError: Error | undefined;
  const fetchAndKeepError: FetchLike = (url, init) =>
    fetch(url, init).catch((error) => {
      authError = findAuthError(error);
      throw error;
    });
  const transport = new SSEClientTransport(new URL(url), { fetch: fetchAndKeepError });
  return handshake(transport, LEGACY_ONLY, signal).catch((error) => Promise.reject(authError ?? error));
}

async function openStreamableClient(source: HttpSource, options: OpenOptions): Promise<ClientHandle> {
  const { signal, timeoutMs, fetch } = options;
  const open = (negotiation: Negotiation) => handshake(new HttpTransport(source, fetch), negotiation, signal);
  try {
    return await open(withProbe(Math.ceil(timeoutMs / 2)));
  } catch (probeError) {
    // After a status for the wrong transport, the SDK has already tried the legacy handshake.
    const isFinal = hasStatus(probeError, [...WRONG_TRANSPORT_STATUSES, ...UNAVAILABLE_STATUSES]);
    if (isFinal || wasNeverSent(probeError)) throw probeError;
    // A legacy server, or a proxy in front of it, may answer a method that it does not know with a 401, a 500, a
    // malformed reply or nothing at all. The probe is such a method, so try without it.
    return open(LEGACY_ONLY).catch((error) => {
      // A modern-only server rejects the legacy handshake with a 400. It may only have been slow to start.
      if (!hasStatus(error, [400])) throw error;
      return open(withProbe(NO_TIMEOUT_MS));
    });
  }
}

const hasStatus = (error: unknown, statuses: number[]) => statuses.includes(findHttpStatus(error) ?? 0);

async function handshake(
  transport: Transport,
  versionNegotiation: Negotiation,
  signal: AbortSignal,
): Promise<ClientHandle> {
  signal.throwIfAborted();
  const client = new Client(PACKAGE_INFO, { versionNegotiation });
  try {
    await abortable(client.connect(transport, { timeout: NO_TIMEOUT_MS }), signal);
    return { client, close: () => transport.close() };
  } catch (error) {
    await transport.close();
    throw error;
  }
}

/** Uses the host's own client. The handle closes it only if it came from a factory function. */
async function openSuppliedClient({ client: supplied }: ClientSource, signal: AbortSignal): Promise<ClientHandle> {
  const isFactory = typeof supplied === 'function';
  const pendingClient = Promise.resolve(isFactory ? supplied() : supplied) as Promise<Client>;
  const close = async () => (isFactory ? (await pendingClient).close() : undefined);
  try {
    const client = await abortable(pendingClient, signal);
    if (!client?.transport) throw new Error('The Client is not connected. Await its connect() first.');
    return { client, close };
  } catch (error) {
    close().catch(() => {});
    throw error;
  }
}
