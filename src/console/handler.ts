// The console's HTTP handler.
import { checkOptions } from '../util/check-options.js';
import { CONSOLE_OPTIONS, type ConsoleOptions } from './options.js';

export type ConsoleHandler = (request: Request) => Promise<Response>;

/** Creates the console, as a handler of GET and POST for one URL of your choice. */
export function createConsole(options: ConsoleOptions): ConsoleHandler {
  checkOptions('The options argument of createConsole', options, CONSOLE_OPTIONS);
  return async () => new Response('The console has no pages yet.', { status: 501 });
}
