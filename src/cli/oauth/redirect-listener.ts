// Receives the redirect that ends a login in the browser. A browser on this machine delivers it to a loopback port. With
// a browser elsewhere, the user pastes the address that failed to load.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { CliError } from '../errors.js';
import { printStderr } from '../terminal.js';

const RESPONSE_HEADERS = {
  'Content-Type': 'text/plain; charset=utf-8',
  'Cache-Control': 'no-store',
  'X-Content-Type-Options': 'nosniff',
};

export class RedirectListener {
  /** Goes into the login's link, and comes back in its redirect. A redirect without it is from somebody else. */
  readonly state = randomBytes(24).toString('base64url');

  private constructor(
    private readonly server: Server,
    readonly redirectUri: string,
  ) {}

  /** Listens at `redirectUri`, or by default on any free port. */
  static async start(redirectUri: string | undefined): Promise<RedirectListener> {
    const { hostname, port } = new URL(redirectUri ?? 'http://127.0.0.1:0');
    const server = createServer().listen(Number(port || 80), hostname === '[::1]' ? '::1' : '127.0.0.1');
    await once(server, 'listening').catch(({ code }) => {
      throw new CliError(`Port ${port || 80}, to which the browser must return, cannot be opened (${code}).`);
    });
    const address = server.address() as AddressInfo;
    return new RedirectListener(server, redirectUri ?? `http://127.0.0.1:${address.port}/callback`);
  }

  /** Resolves to the parameters of this login's redirect, by whichever way it comes first. */
  async waitForRedirect(signal: AbortSignal): Promise<URLSearchParams> {
    // With `output`, a terminal is read key by key, so that it does not cut a long address short.
    const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: !!process.stdin.isTTY });
    lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    return new Promise<URLSearchParams>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      this.server.on('request', ({ url = '' }, response) => {
        const params = this.#parseRedirect(url);
        response.writeHead(params ? 200 : 400, RESPONSE_HEADERS);
        if (!params) return void response.end('This is not the login that Glovebox is waiting for.\n');
        response.once('close', () => resolve(params));
        response.end('You can close this page, and return to the terminal.\n');
      });
      lines.on('line', (line) => {
        const params = this.#parseRedirect(line.trim().replace(/^(["'])(.*)\1$/, '$2'));
        if (params) resolve(params);
        else if (line.trim()) printStderr(`That is not this login's address, which starts with ${this.redirectUri}?`);
      });
    }).finally(() => lines.close());
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  #parseRedirect(address: string): URLSearchParams | undefined {
    const params = new URLSearchParams(/\?([^#]*)/.exec(address)?.[1]);
    return params.get('state') === this.state && (params.has('code') || params.has('error')) ? params : undefined;
  }
}
