// Limits the streams on which one user's clients listen for changes. They stay open, so the rate does not limit them,
// and one user could otherwise take all that the MCP SDK allows on a replica.
import { isJSONRPCRequest } from '@modelcontextprotocol/server';

export const MAX_SUBSCRIPTIONS_PER_USER = 100;

export const isSubscription = (message: unknown) =>
  isJSONRPCRequest(message) && message.method === 'subscriptions/listen';

export class SubscriptionLimiter {
  readonly #counts = new Map<string, number>();

  /** Calls `respond`, and counts its response until the body ends. Returns `undefined` if the user has too many. */
  async open(userId: string, respond: () => Promise<Response>): Promise<Response | undefined> {
    if ((this.#counts.get(userId) ?? 0) >= MAX_SUBSCRIPTIONS_PER_USER) return undefined;
    this.#add(userId, 1);
    let piping: Promise<void> | undefined;
    try {
      const response = await respond();
      if (!response.body) return response;
      const { readable, writable } = new TransformStream();
      piping = response.body.pipeTo(writable);
      return new Response(readable, response);
    } finally {
      void Promise.allSettled([piping]).then(() => this.#add(userId, -1));
    }
  }

  #add(userId: string, change: number): void {
    const count = (this.#counts.get(userId) ?? 0) + change;
    if (count > 0) this.#counts.set(userId, count);
    else this.#counts.delete(userId);
  }
}
