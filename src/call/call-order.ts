// Keeps a run's calls in the order in which the script made them. A large input is validated over several turns of the
// event loop, so a later call with a small one would otherwise reach the policy and its tool first.

export interface PlaceInOrder {
  /** Resolves when every earlier call has left. */
  turn: Promise<unknown>;
  /** Lets the next call go on. Calling it again does nothing. */
  leave(): void;
}

export class CallOrder {
  #allLeft: Promise<unknown> = Promise.resolve();

  join(): PlaceInOrder {
    const turn = this.#allLeft;
    let leave = () => {};
    this.#allLeft = new Promise((resolve) => {
      leave = () => resolve(turn);
    });
    return { turn, leave };
  }
}
