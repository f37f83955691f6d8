// `glovebox serve` runs a gateway on stdio until its client disconnects.
import type { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Executor } from '../../executor.js';
import { createGateway } from '../../mcp/server/gateway.js';
import { loadConfig } from '../config/config.js';
import { CliError } from '../errors.js';
import type { Flags } from '../program.js';
import { requireConfig, ServerManager } from '../server-manager.js';
import { interruptSignal, onShutdown, unlessInterrupted } from '../shutdown.js';
import { requireSandbox, startServers } from '../startup.js';
import { chooseHistory, openStore } from '../stores.js';
import { printStderr, printWarning } from '../terminal.js';
import { printEvent } from '../timeline.js';

export async function serveCommand(flags: Flags): Promise<void> {
  requireConfig(flags);
  if (flags.host !== undefined || flags.drainMs !== undefined) throw new CliError('--host and --drain-ms need --http.');
  const config = await unlessInterrupted(loadConfig(flags.config));
  if (!config) return;
  if (flags.store) {
    const store = await unlessInterrupted(openStore(flags.store));
    if (!store) return;
    config.options = { ...config.options, store, history: chooseHistory(config, flags) };
  } else if (flags.historyDays !== undefined) throw new CliError('--history-days needs --store or --http.');
  await unlessInterrupted(requireSandbox(config.options.pool));
  if (interruptSignal.aborted) return;
  const servers = new ServerManager(config, flags);
  const { started, ready } = startServers(servers);
  // The gateway keeps one executor, so this proxy builds a new one on each use, over the servers that are up by then.
  const executor = new Proxy({} as Executor, { get: (_, method: keyof Executor) => servers.buildExecutor()[method] });

  let gateway: Server | undefined;
  servers.onToolsChanged = () => void gateway?.sendToolListChanged().catch(() => {});
  const connection = serveStdio(
    async () => {
      await ready;
      gateway = createGateway(executor, { onEvent: flags.quiet ? undefined : printEvent });
      return gateway;
    },
    { onerror: ({ message }) => printWarning(message) },
  );
  onShutdown(() => connection.close());
  if (process.stdin.isTTY) printStderr('Waiting for an MCP client on standard input. Ctrl-C ends this.');

  // 'pause' counts too, because the transport pauses standard input when it closes the connection itself.
  const disconnected = new Promise((resolve) =>
    process.stdin.once('end', resolve).once('close', resolve).once('pause', resolve),
  );
  await unlessInterrupted(Promise.race([disconnected, started.then(() => disconnected)]));
}
