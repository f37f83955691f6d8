// The gateway's HTTP handler. Each request passes these steps in order: Host and Origin, authentication, the user's rate,
// the size of the body, and the user's executor. The MCP SDK then answers it with a server made for that request.
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createMcpHandler, readRequestBody } from '@modelcontextprotocol/server';
import { SCOPE } from '../executor.js';
import { callStore } from '../journal/store-errors.js';
import type { Store } from '../store/store.js';
import { checkOptions } from '../util/check-options.js';
import { authenticateUser, refuseOtherHost, refuseOtherOrigin, serveMetadata } from './access.js';
import { createSessionId, LegacyConnection, SESSION_HEADER } from './legacy-connection.js';
import {
  DEFAULT_MAX_BODY_BYTES,
  DEFAULT_MAX_REQUESTS_PER_MINUTE,
  type GatewayUser,
  HTTP_GATEWAY_OPTIONS,
  type HttpGatewayOptions,
} from './options.js';
import { RateLimiter } from './rate-limiter.js';
import { SessionRepository } from './sessions.js';
import { isSubscription, MAX_SUBSCRIPTIONS_PER_USER, SubscriptionLimiter } from './subscription-limiter.js';
import { createUserServer, type RequestContext } from './user-server.js';

export interface HttpGateway {
  /** Answers a path that ends in `/healthz`, the OAuth metadata under `/.well-known/`, and any other path as MCP. */
  fetch(request: Request): Promise<Response>;
  /** Tells the clients that listen to this replica to list the tools again. */
  notifyToolsChanged(): void;
  /** Refuses new requests with 503, and resolves once those under way are answered and their sessions are saved. */
  close(): Promise<void>;
}

/** JSON-RPC's codes for an error that the server defines, and for a body that is not JSON. */
const SERVER_ERROR = -32000;
const PARSE_ERROR = -32700;
/** Anybody can ask for the gateway's health, so the store is asked at most this often. */
const HEALTH_CACHE_MS = 1000;

/** Creates a fetch-style handler that serves MCP to many users. Replicas that share a store act as one. */
export function createHttpGateway<User extends GatewayUser>(options: HttpGatewayOptions<User>): HttpGateway {
  checkOptions('The options argument of createHttpGateway', options, HTTP_GATEWAY_OPTIONS);
  if (options.oauth && !options.url) throw new TypeError('oauth needs url, the address of the MCP endpoint.');
  const { store, consoleUrl, selfApprove, maxResultChars } = options;
  const { maxBodyBytes = DEFAULT_MAX_BODY_BYTES, maxRequestsPerMinute = DEFAULT_MAX_REQUESTS_PER_MINUTE } = options;
  const sessions = new SessionRepository(store);
  const rateLimiter = new RateLimiter(store, maxRequestsPerMinute);
  const subscriptions = new SubscriptionLimiter();
  const isStoreUp = createStoreProbe(store);
  const closeController = new AbortController();
  const closing = closeController.signal;
  setMaxListeners(0, closing);
  const underWay = new Set<Promise<unknown>>();
  const contexts = new WeakMap<Request, RequestContext>();
  const mcp = createMcpHandler(({ era, requestInfo }) =>
    createUserServer(contexts.get(requestInfo as Request) as RequestContext, era),
  );

  function track<T>(work: Promise<T>): Promise<T> {
    underWay.add(work);
    return work.finally(() => underWay.delete(work));
  }

  async function route(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    // A load balancer's probe has no token, and uses the replica's own address.
    if (pathname.endsWith('/healthz')) {
      const status = closing.aborted ? 'draining' : (await isStoreUp()) ? 'ok' : 'store_unavailable';
      return Response.json({ status }, { status: status === 'ok' ? 200 : 503 });
    }
    if (closing.aborted) return createErrorResponse(503, 'This replica is shutting down.', { 'retry-after': '1' });
    const early = refuseOtherHost(request, options) ?? serveMetadata(request, options);
    if (early) return early;
    if (pathname.startsWith('/.well-known/')) return createErrorResponse(404, 'There is nothing at this path.');
    const user = refuseOtherOrigin(request, options) ?? (await authenticateUser(request, options));
    return user instanceof Response ? user : serveUser(request, user);
  }

  async function refuseOverRate(user: User, count: number): Promise<Response | undefined> {
    const retrySeconds = await rateLimiter.take(user.id, count);
    if (retrySeconds === 0) return undefined;
    const message = `A user may send ${maxRequestsPerMinute} requests a minute. Try again in ${retrySeconds} s.`;
    return createErrorResponse(429, message, { 'retry-after': String(retrySeconds) });
  }

  async function serveUser(request: Request, user: User): Promise<Response> {
    // The request counts before its body is read, so that a user who is over the rate costs no parsing.
    const refusal = await refuseOverRate(user, 1);
    if (refusal) return refusal;
    const body = await readRequestBody(request, maxBodyBytes);
    if (body.tooLarge) return createErrorResponse(413, `A request's body may have at most ${maxBodyBytes} bytes.`);
    const parsedBody = parseJson(body.text);
    // A legacy client may send a batch, and each of its messages counts.
    const messages = [parsedBody].flat();
    const batchRefusal = messages.length > 1 && (await refuseOverRate(user, messages.length - 1));
    if (batchRefusal) return batchRefusal;
    if (request.method !== 'POST') return createErrorResponse(405, 'Send MCP messages with POST.', { allow: 'POST' });
    if (parsedBody === undefined) return createErrorResponse(400, 'The body is not JSON.', {}, PARSE_ERROR);

    const executor = await options.executorFor(user);
    if (!executor) return createErrorResponse(403, 'You have no access to this gateway.');
    // With any other scope, one user could reach another's runs.
    if (executor[SCOPE] !== user.id) throw new TypeError('executorFor must return an executor whose scope is user.id.');

    const sessionId = request.headers.get(SESSION_HEADER);
    const connection = sessionId ? new LegacyConnection(store, user.id, sessionId) : undefined;
    for (const message of messages) await connection?.relay(message);
    const onEvent: RequestContext['onEvent'] = (event) => options.onEvent?.(event, user);
    const settings = { consoleUrl, selfApprove, maxResultChars };
    contexts.set(request, { ...settings, userId: user.id, executor, sessions, connection, closing, track, onEvent });
    const respond = () => mcp.fetch(request, { parsedBody });
    const response = await (isSubscription(parsedBody) ? subscriptions.open(user.id, respond) : respond());
    if (!response) return createErrorResponse(429, `A user may have ${MAX_SUBSCRIPTIONS_PER_USER} subscriptions open.`);
    const newSessionId = createSessionId(parsedBody);
    if (newSessionId && response.ok) response.headers.set(SESSION_HEADER, newSessionId);
    return response;
  }

  return {
    fetch: (request) => track(route(request).catch(reportFailure)),
    notifyToolsChanged: () => mcp.notify.toolsChanged(),
    async close() {
      closeController.abort();
      do {
        await Promise.allSettled(underWay);
        // This gives the SDK time to send a result, or to start the call of a request that it has just accepted.
        await nextTurn();
      } while (underWay.size > 0);
      await mcp.close();
    },
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function createErrorResponse(status: number, message: string, headers = {}, code = SERVER_ERROR): Response {
  return Response.json({ jsonrpc: '2.0', error: { code, message }, id: null }, { status, headers });
}

/** The cause goes to the host alone, because it may name an address or hold a secret. */
function reportFailure(error: unknown): Response {
  process.emitWarning('The gateway could not answer a request.', { code: 'GLOVEBOX_GATEWAY', detail: String(error) });
  return createErrorResponse(500, "The gateway could not answer. The cause is in the gateway's log.");
}

function createStoreProbe(store: Store): () => Promise<boolean> {
  let probe: Promise<boolean> | undefined;
  return () => {
    probe ??= callStore(() => store.get('health'))
      .then(
        () => true,
        () => false,
      )
      .finally(() => setTimeout(() => (probe = undefined), HEALTH_CACHE_MS).unref());
    return probe;
  };
}
