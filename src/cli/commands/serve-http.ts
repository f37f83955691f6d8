// `glovebox serve --http` serves a team: MCP at /mcp, the console at /, and /healthz.
import type { RunEvent } from '../../core/result.js';
import { TOOLSETS } from '../../executor.js';
import { createHttpGateway } from '../../gateway/handler.js';
import type { GatewayUser } from '../../gateway/options.js';
import { toOneLine } from '../../util/text.js';
import { loadConfig } from '../config/config.js';
import { choosePool, readGatewayConfig } from '../config/gateway.js';
import { CliError } from '../errors.js';
import { createConsoleRoute } from '../http/console-route.js';
import { DEFAULT_USER, readCredentials } from '../http/credentials.js';
import { Listener } from '../http/listener.js';
import { buildUserExecutor, warnOfUnmatchedPatterns } from '../http/user-tools.js';
import type { Flags } from '../program.js';
import { requireConfig, ServerManager } from '../server-manager.js';
import { interruptSignal, unlessInterrupted } from '../shutdown.js';
import { requireSandbox, startServers } from '../startup.js';
import { chooseHistory, openDefaultStore, openStore } from '../stores.js';
import { colorize, formatDuration, pluralize, printStderr } from '../terminal.js';

const MAX_ID_CHARS = 200;

export async function serveHttpCommand(flags: Flags): Promise<void> {
  requireConfig(flags);
  const config = await unlessInterrupted(loadConfig(flags.config));
  if (!config) return;
  if (config.options.scope !== undefined) {
    throw new CliError(`${flags.config}: with --http, each user's id is the scope. Remove scope from the config.`);
  }
  const settings = readGatewayConfig(config.file);
  const credentials = readCredentials(settings);
  const pool = choosePool(config, settings);
  const opening = flags.store
    ? openStore(flags.store)
    : (config.options.store ?? openDefaultStore(String(flags.config)));
  const store = await unlessInterrupted(Promise.resolve(opening));
  await unlessInterrupted(requireSandbox(pool));
  if (!store || interruptSignal.aborted) return;

  const listener = await Listener.open(flags.http ?? 0, flags, settings);
  const options = { ...config.options, store, pool, history: chooseHistory(config, flags) };
  const servers = new ServerManager({ ...config, options }, flags, { multiUser: true });
  const { started, ready } = startServers(servers);
  await unlessInterrupted(Promise.race([started, ready]));
  if (interruptSignal.aborted) return;
  const { tools, jwt, allowedOrigins, selfApprove, maxBodyBytes, maxRequestsPerMinute } = settings;
  warnOfUnmatchedPatterns(tools, servers.buildExecutor()[TOOLSETS]());

  const url = `${listener.url}mcp`;
  const gateway = createHttpGateway({
    authenticate: credentials.users.authenticate,
    executorFor: ({ id }) => buildUserExecutor(servers, tools, id),
    store,
    url,
    consoleUrl: listener.url,
    allowedHosts: listener.allowedHosts,
    allowedOrigins,
    oauth: jwt && { issuer: jwt.issuer, scopes: jwt.scopes },
    selfApprove,
    maxBodyBytes,
    maxRequestsPerMinute,
    onEvent: flags.quiet ? undefined : printRunEnd,
  });
  servers.onToolsChanged = gateway.notifyToolsChanged;
  printStderr(colorize(`MCP: ${url}`));
  const { madeToken } = credentials.users;
  if (madeToken) {
    printStderr(`Token: ${madeToken}`);
    printStderr(`That is for the user '${DEFAULT_USER}' until this command ends. Set GLOVEBOX_TOKEN to keep a token.`);
  }
  const serveConsole = createConsoleRoute({ listener, store, credentials: credentials.console, servers, tools });

  await listener.serve((request) => {
    const isForGateway = /^\/(mcp\/?$|healthz$|\.well-known\/)/.test(new URL(request.url).pathname);
    return isForGateway ? gateway.fetch(request) : serveConsole(request);
  }, started);
  await listener.drain(pool, gateway.close());
}

/** Prints one line for each run. Inputs and logs are left out, because they are users' data, and the console has them. */
function printRunEnd(event: RunEvent, user: GatewayUser): void {
  if (event.type !== 'run_end') return;
  const { result } = event;
  const status = result.status === 'error' ? `error (${result.error.kind})` : result.status;
  const details = `${pluralize(result.calls.length, 'call')}, ${formatDuration(result.timings.totalMs)}`;
  const run = toOneLine(`${user.id} ${result.runId}`, MAX_ID_CHARS);
  printStderr(colorize(`${new Date().toISOString()} ${run} ${status}, ${details}`));
}
