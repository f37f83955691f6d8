// glovebox/console: a web page where people see runs and decide approvals.
export { type ConsoleHandler, createConsole } from './handler.js';
export { formatRunLink, type RunAddress } from './links.js';
export type { ConsoleIdentity, ConsoleOptions, ServerHealth } from './options.js';
