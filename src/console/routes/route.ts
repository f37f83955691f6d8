import type { ConsoleIdentity, ConsoleOptions } from '../options.js';

/** A request from somebody who has signed in. */
export interface RouteContext {
  request: Request;
  params: URLSearchParams;
  identity: ConsoleIdentity;
  options: ConsoleOptions;
}

/** Returns the response's JSON. It throws `HttpError` or `RunFailure` to refuse. */
export type Route<Body> = (context: RouteContext) => Promise<Body>;
