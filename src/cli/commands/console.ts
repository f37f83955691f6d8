// `glovebox console` serves the console for any backend's store. It is read-only unless a config gives it the tools.
import { loadConfig } from '../config/config.js';
import { choosePool, readGatewayConfig } from '../config/gateway.js';
import { CliError } from '../errors.js';
import { createConsoleRoute } from '../http/console-route.js';
import { readCredentials } from '../http/credentials.js';
import { Listener } from '../http/listener.js';
import { DEFAULT_CONSOLE_PORT, type Flags } from '../program.js';
import { ServerManager } from '../server-manager.js';
import { interruptSignal, unlessInterrupted } from '../shutdown.js';
import { requireSandbox, startServers } from '../startup.js';
import { openStore } from '../stores.js';

export async function consoleCommand(flags: Flags): Promise<void> {
  const config = await unlessInterrupted(loadConfig(flags.config));
  if (!config) return;
  const settings = readGatewayConfig(config.file);
  const credentials = readCredentials(settings).console;
  const store = flags.store
    ? await unlessInterrupted(openStore(flags.store, { mustExist: true }))
    : config.options.store;
  if (interruptSignal.aborted) return;
  if (!store) throw new CliError('This command needs --store: a SQLite file, or a Postgres or Redis URL.');

  // The config's own scope is left out, because each run is resumed in the scope that it has.
  const { scope: _, ...options } = config.options;
  const pool = choosePool(config, settings);
  // A run does not record its policy. With none here, approving one call would let all the run's later writes through.
  const ask = Boolean(flags.ask) || !options.policy;
  const hasTools = config.servers.length + options.modules.length > 0;
  if (hasTools) await unlessInterrupted(requireSandbox(pool));
  const listener = await Listener.open(flags.http ?? DEFAULT_CONSOLE_PORT, flags, settings);
  const servers = hasTools
    ? new ServerManager({ ...config, options: { ...options, store, pool } }, { ...flags, ask }, { multiUser: true })
    : undefined;
  const startup = servers && startServers(servers);
  if (startup) await unlessInterrupted(Promise.race([startup.started, startup.ready]));
  if (interruptSignal.aborted) return;

  await listener.serve(
    createConsoleRoute({ listener, store, credentials, servers, tools: settings.tools }),
    startup?.started,
  );
  await listener.drain(pool);
}
