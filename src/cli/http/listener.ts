// The HTTP server of `glovebox serve --http` and `glovebox console`: it listens, and drains when it is told to stop.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getSystemErrorMap } from 'node:util';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { localhostAllowedHostnames } from '@modelcontextprotocol/server';
import { DEFAULT_MAX_BODY_BYTES } from '../../gateway/options.js';
import type { Pool } from '../../pool/pool.js';
import type { GatewayConfig } from '../config/gateway.js';
import { CliError, EXIT_CODES, getErrorMessage } from '../errors.js';
import { DEFAULT_DRAIN_MS, type Flags } from '../program.js';
import { allowDrain, unlessInterrupted } from '../shutdown.js';
import { printStderr, printWarning } from '../terminal.js';

/** After the runs have ended, their sessions have this long to be saved, and their replies to be sent. */
const FLUSH_MS = 3000;
/** This is longer than load balancers keep an idle connection, so they never send a request on one that is closing. */
const KEEP_ALIVE_MS = 75_000;

export class Listener {
  /** The address at which people reach the server. It ends with a slash. */
  readonly url: string;
  /** The names that a request's `Host` may have. */
  readonly allowedHosts: string[];
  readonly #drainMs: number;
  #handle = async (_: Request) => new Response('Starting.', { status: 503, headers: { 'retry-after': '1' } });

  static async open(port: number, flags: Flags, config: GatewayConfig): Promise<Listener> {
    const { host = '127.0.0.1' } = flags;
    // Node would take an empty host to mean every address.
    if (host.trim() === '') throw new CliError('--host is empty. Give an address, such as 0.0.0.0.');
    const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).listen(port, host);
    await once(server, 'listening').catch((error) => {
      const reason = getSystemErrorMap().get(error.errno)?.[1] ?? getErrorMessage(error);
      throw new CliError(`Cannot listen on port ${port} of ${host}: ${reason}.`, EXIT_CODES.unavailable);
    });
    return new Listener(server, host, flags, config);
  }

  private constructor(
    private readonly server: Server,
    host: string,
    flags: Flags,
    config: GatewayConfig,
  ) {
    const { address, port } = server.address() as AddressInfo;
    const isEveryAddress = address === '0.0.0.0' || address === '::';
    const local = new URL(`http://${isEveryAddress ? 'localhost' : isIPv6(host) ? `[${host}]` : host}:${port}`);
    this.url = new URL((config.url ?? local.href).replace(/\/?$/, '/')).href;
    const names = [new URL(this.url).hostname, local.hostname, ...localhostAllowedHostnames()];
    this.allowedHosts = [...new Set([...names, ...(config.allowedHosts ?? [])])];
    this.#drainMs = flags.drainMs ?? DEFAULT_DRAIN_MS;

    const maxRequestBodySize = config.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES;
    const handler = toNodeHandler({ fetch: (request) => this.#handle(request) }, { maxRequestBodySize });
    server.on('request', (request, response) => void handler(request as Parameters<typeof handler>[0], response));

    printStderr(`Listening on ${isIPv6(address) ? `[${address}]` : address}:${port}`);
    if (address === '::1' || address.startsWith('127.') || this.url.startsWith('https:')) return;
    printWarning(
      'Other machines can connect, and plain HTTP shows tokens to the network. Put a proxy with TLS in front, and set ' +
        `gateway.url to its address. Requests are accepted for these hosts: ${this.allowedHosts.join(', ')}.`,
    );
  }

  /** Answers requests with `handle` until the command is interrupted. Throws if `started` rejects before that. */
  async serve(handle: (request: Request) => Promise<Response>, started?: Promise<void>): Promise<void> {
    this.#handle = handle;
    allowDrain(this.#drainMs + FLUSH_MS);
    await unlessInterrupted(Promise.all([started, new Promise(() => {})]));
  }

  /**
   * Lets the requests under way finish, and then closes the pool and the server. A run that is still going after
   * `--drain-ms` is stored as interrupted. `answered` resolves once those requests have their replies.
   */
  async drain(pool: Pool, answered?: Promise<void>): Promise<void> {
    printStderr(`Stopping. Runs have up to ${this.#drainMs} ms to end.`);
    const deadline = Date.now() + this.#drainMs;
    // The pool stays open for now, because a request that has been accepted may not have started its run yet.
    await Promise.race([answered, sleep(this.#drainMs)]);
    await pool.close({ drainMs: Math.max(deadline - Date.now(), 0) });
    await Promise.race([Promise.resolve(answered).then(() => this.#close()), sleep(FLUSH_MS)]);
  }

  async #close(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    // `close` ends only the connections that are idle at that moment.
    const timer = setInterval(() => this.server.closeIdleConnections(), 20);
    await closed.finally(() => clearInterval(timer));
  }
}
