// Adds the host's headers and token to each HTTP request, and remembers them so that they can be masked if a server
// repeats them in an error.
import type { FetchLike } from '@modelcontextprotocol/client';
import { checkHeaders } from '../../util/http.js';
import { Authorizer } from './auth-provider.js';
import type { HttpSource } from './options.js';

/** A function may return a new token each time. Only recent ones can belong to a request that is still in flight. */
const MAX_REMEMBERED_VALUES = 256;

export class HttpCredentials {
  /** Sends a request to the server, with all of its credentials. */
  readonly fetch: FetchLike;
  readonly #sentValues = new Set<string>();

  constructor(private readonly source: HttpSource) {
    const { authProvider, url } = source;
    const send = this.#sendWithHeaders;
    this.fetch = authProvider ? new Authorizer(authProvider, new URL(url), send).fetch : send;
  }

  /** The values that may be secret: those of recent headers, with and without a scheme, and of the URL's query. */
  get secrets(): string[] {
    const tokens = [...this.#sentValues].map((value) => value.replace(/^\S+ +/, ''));
    return [...this.#sentValues, ...tokens, ...new URL(this.source.url).searchParams.values()];
  }

  /** Sends a request with the host's headers. The protocol's own headers, and a provider's token, take precedence. */
  readonly #sendWithHeaders: FetchLike = async (url, init) => {
    const headers = new Headers(await this.#getHeaders());
    for (const value of headers.values()) this.#remember(value);
    for (const [name, value] of new Headers(init?.headers)) headers.set(name, value);
    const authorization = headers.get('Authorization');
    if (authorization) this.#remember(authorization);
    return fetch(url, { ...init, headers });
  };

  async #getHeaders(): Promise<Record<string, string>> {
    const { headers } = this.source;
    if (typeof headers !== 'function') return { ...headers };
    try {
      const result = await headers();
      checkHeaders(result, 'headers()');
      return { ...result };
    } catch (cause) {
      const message = `The headers function failed: ${cause instanceof Error ? cause.message : String(cause)}`;
      // The code tells errors.ts that nothing was sent.
      throw Object.assign(new Error(message, { cause }), { code: 'NOT_CONNECTED' });
    }
  }

  #remember(value: string): void {
    this.#sentValues.delete(value);
    this.#sentValues.add(value);
    const [oldest = ''] = this.#sentValues;
    if (this.#sentValues.size > MAX_REMEMBERED_VALUES) this.#sentValues.delete(oldest);
  }
}
