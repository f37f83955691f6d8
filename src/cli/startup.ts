// The steps with which the long-running commands start: the check of the sandbox, and the wait for the servers.
import { setTimeout as sleep } from 'node:timers/promises';
import { findInstallation } from '../compile/installation.js';
import { getPoolInternals, type Pool } from '../pool/pool.js';
import { CliError, EXIT_CODES, getErrorMessage } from './errors.js';
import type { ServerManager } from './server-manager.js';

/**
 * How long a gateway waits for its servers before it answers a client, which would give up on a slow handshake.
 * A server that starts later is added then, and the client is told that the tools have changed.
 */
const MAX_STARTUP_WAIT_MS = 10_000;

/** `started` rejects if no server can start. `ready` resolves when it is time to answer clients, and never rejects. */
export function startServers(servers: ServerManager): { started: Promise<void>; ready: Promise<void> } {
  const started = servers.waitForServers({ retry: true });
  return { started, ready: Promise.race([started.catch(() => {}), sleep(MAX_STARTUP_WAIT_MS)]) };
}

/**
 * Starts a worker, and throws if scripts cannot run here. A client often starts the gateway with another Node than the
 * one that installed it. Its user sees a server that fails to start, but only the model would see a script that fails.
 */
export async function requireSandbox(pool: Pool | undefined): Promise<void> {
  try {
    findInstallation();
    await getPoolInternals(pool).workers.warm();
  } catch (error) {
    throw new CliError(getErrorMessage(error), EXIT_CODES.unavailable);
  }
}
