// Serves the console at `/`, for both HTTP commands.
import { createConsole } from '../../console/handler.js';
import type { ConsoleIdentity } from '../../console/options.js';
import { refuseOtherHost } from '../../gateway/access.js';
import type { Store } from '../../store/store.js';
import type { GatewayConfig } from '../config/gateway.js';
import { CliError } from '../errors.js';
import type { ServerManager } from '../server-manager.js';
import { interruptSignal } from '../shutdown.js';
import { colorize, printStderr } from '../terminal.js';
import type { Credentials } from './credentials.js';
import type { Listener } from './listener.js';
import { withRunLog } from './run-log.js';
import { buildUserExecutor } from './user-tools.js';

interface ConsoleRouteOptions {
  listener: Listener;
  store: Store;
  credentials: Credentials<ConsoleIdentity>;
  /** Without servers, the console is read-only. */
  servers: ServerManager | undefined;
  tools: GatewayConfig['tools'];
  /** Whether to print a line for each run that a decision resumes. */
  logsRuns?: boolean;
}

/** Returns the handler for every path that is not the gateway's, and prints where the console is. */
export function createConsoleRoute({ listener, store, credentials, servers, tools, logsRuns }: ConsoleRouteOptions) {
  if (!store.log) throw new CliError("The config's store has no `log`, so the console cannot list its runs.");
  const handle = createConsole({
    store,
    authenticate: credentials.authenticate,
    ...(servers && {
      executorFor(scope) {
        if (scope === undefined) return servers.buildExecutor();
        const executor = buildUserExecutor(servers, tools, scope);
        return executor && logsRuns ? withRunLog(executor, scope) : executor;
      },
      servers: () => servers.listHealth(),
    }),
  });

  const { madeToken } = credentials;
  const link = madeToken ? `${listener.url}#token=${madeToken}` : listener.url;
  printStderr(colorize(`Console: ${link}${servers ? '' : ' (read-only)'}`));
  if (madeToken) printStderr('That link signs in until this command ends. Set GLOVEBOX_CONSOLE_TOKEN to keep a token.');

  return async (request: Request): Promise<Response> => {
    const refusal = refuseOtherHost(request, listener);
    if (refusal) return refusal;
    if (new URL(request.url).pathname !== '/') return new Response('There is nothing at this path.', { status: 404 });
    // A decision that was accepted now could not resume its run.
    if (interruptSignal.aborted) return new Response('This replica is shutting down.', { status: 503 });
    return handle(request);
  };
}
