// `glovebox serve --http` serves a team: MCP at /mcp, the console at /, and /healthz.
import { TOOLSETS } from '../../executor.js';
import { createHttpGateway } from '../../gateway/handler.js';
import { loadConfig } from '../config/config.js';
import { choosePool, readGatewayConfig } from '../config/gateway.js';
import { CliError } from '../errors.js';
import { createConsoleRoute } from '../http/console-route.js';
import { DEFAULT_USER, readCredentials } from '../http/credentials.js';
import { Listener } from '../http/listener.js';
import { printRunEnd } from '../http/run-log.js';
import { buildUserExecutor, warnOfUnmatchedPatterns } from '../http/user-tools.js';
import type { Flags } from '../program.js';
import { requireConfig, ServerManager } from '../server-manager.js';
import { interruptSignal, unlessInterrupted } from '../shutdown.js';
import { requireSandbox, startServers } from '../startup.js';
import { chooseHistory, openDefaultStore, openStore } from '../stores.js';
import { colorize, printStderr, printWarning } from '../terminal.js';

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
  warnOfUnmatchedPatterns(settings, servers.buildExecutor()[TOOLSETS]());
  if (!servers.hasPolicy) printWarning('Every call runs without approval. To make writes wait for it, pass --ask.');
  if (store === config.options.store && process.env.GLOVEBOX_ENCRYPTION_KEY !== undefined) {
    printWarning(
      "GLOVEBOX_ENCRYPTION_KEY is ignored, because the config has its own store. Set that store's encryptionKey.",
    );
  }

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
  const serveConsole = createConsoleRoute({
    listener,
    store,
    credentials: credentials.console,
    servers,
    tools,
    logsRuns: !flags.quiet,
  });

  await listener.serve((request) => {
    const isForGateway = /^\/(mcp\/?$|healthz$|\.well-known\/)/.test(new URL(request.url).pathname);
    return isForGateway ? gateway.fetch(request) : serveConsole(request);
  }, started);
  await listener.drain(pool, gateway.close());
}
