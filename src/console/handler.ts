// The console's HTTP handler. It has one URL: with no `api` parameter that is the page, and with one it is the page's
// data. The handler never reads the path, so it works wherever it is mounted, and behind a proxy that rewrites paths.
import { RunFailure } from '../core/errors.js';
import { checkOptions } from '../util/check-options.js';
import type { ApiFailure, Session } from './api-types.js';
import { HttpError, refuseCrossOrigin, respondWithJson } from './http.js';
import { CONSOLE_OPTIONS, type ConsoleOptions, IDENTITY_FIELDS } from './options.js';
import { servePage } from './page-response.js';
import { decide } from './routes/decide.js';
import { getInbox, getRuns } from './routes/lists.js';
import type { Route } from './routes/route.js';
import { getCall, getFile, getRun } from './routes/run.js';
import { getDeclaration, getTools } from './routes/tools.js';

export type ConsoleHandler = (request: Request) => Promise<Response>;

const getSession: Route<Session> = async ({ identity: { id, role }, options }) => ({
  id,
  role,
  readOnly: !options.executorFor,
});

const ROUTES: Record<string, Route<unknown>> = {
  'GET session': getSession,
  'GET runs': getRuns,
  'GET inbox': getInbox,
  'GET run': getRun,
  'GET call': getCall,
  'GET file': getFile,
  'GET tools': getTools,
  'GET declaration': getDeclaration,
  'POST decide': decide,
};

/** Creates the console, as a handler of GET and POST for one URL of your choice. */
export function createConsole(options: ConsoleOptions): ConsoleHandler {
  checkOptions('The options argument of createConsole', options, CONSOLE_OPTIONS);
  return (request) => handle(request, options).catch((error: unknown) => respondWithFailure(error, options));
}

async function handle(request: Request, options: ConsoleOptions): Promise<Response> {
  const params = new URL(request.url).searchParams;
  const api = params.get('api');
  // The page holds no data, so it needs no sign-in.
  if (api === null && ['GET', 'HEAD'].includes(request.method)) return servePage(request);

  const route = ROUTES[`${request.method} ${api}`];
  if (!route) throw new HttpError(404, 'not_found', 'The console has no such route.');
  refuseCrossOrigin(request);
  const identity = await options.authenticate(request);
  if (!identity) throw new HttpError(401, 'signed_out', 'Sign in to use the console.');
  checkOptions('The identity that authenticate returned', identity, IDENTITY_FIELDS, "The identity's ");
  return respondWithJson(await route({ request, params, identity, options }));
}

function respondWithFailure(thrown: unknown, { signInUrl }: ConsoleOptions): Response {
  const { status, code, message } = toHttpError(thrown);
  if (status !== 401) return respondWithJson({ error: { code, message } } satisfies ApiFailure, status);
  const failure: ApiFailure = { error: { code, message, signInUrl } };
  return respondWithJson(failure, status, { 'WWW-Authenticate': 'Bearer' });
}

function toHttpError(thrown: unknown): HttpError {
  if (thrown instanceof HttpError) return thrown;
  if (thrown instanceof RunFailure) {
    const { kind, code, message } = thrown.error;
    return new HttpError(code === 'unknown_run' ? 404 : kind === 'refused' ? 409 : 503, code, message);
  }
  // The cause goes to the host alone, because an error from one of its functions may hold a secret.
  const detail = thrown instanceof Error ? thrown.stack : String(thrown);
  process.emitWarning("Glovebox's console failed to answer a request.", { code: 'GLOVEBOX_CONSOLE', detail });
  return new HttpError(500, 'internal', "The console failed. The server's log has the cause.");
}
