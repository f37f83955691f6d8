// Takes one run's scripts to their end, as an application would. It approves each pause on the other host, and gets the
// run past whatever the soak did to its host. It forgives no failure that the soak did not cause.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { NO_ANSWER } from './host-handle.mjs';
import { buildScope } from './scopes.mjs';

const POLL_MS = 250;

/** Ends a case early and without a fault, because a kill ended its host or its script during a write. */
export class UnknownEffect extends Error {}

const hasUnknownEffect = ({ calls }) => calls.some(({ write, effect }) => write && effect === 'unknown');

export class Client {
  /** The approvals that the run has asked for. */
  approvals = [];
  /** Whether a host was killed or drained while it had this run. */
  lostHost = false;
  /** Whether a script was retried, because the soak's kills had made it fail. */
  wasRetried = false;
  #scope;
  #soak;
  /** The position in `hosts` of the host that was last used. */
  #position = Math.round(Math.random());
  #knownRunIds = new Set();
  /** Whether the last result of `#send` is a crash that the soak may have caused. */
  #wasCrashed = false;

  /** `soak` has `hosts`, `ledger` and `count(event)`. The first host is never stopped. */
  constructor(run, soak) {
    this.#scope = buildScope(run);
    this.#soak = soak;
  }

  /** Returns the script's last result. Throws `UnknownEffect` if a kill has cut off a write. */
  async run(code, options = {}) {
    let result = await this.#start(code, options);
    while (result.status === 'paused' || this.#wasCrashed) {
      if (result.status === 'paused') {
        result = await this.#approve(result);
      } else {
        this.wasRetried = true;
        this.#soak.count('retried after a kill');
        result = await this.#start(code, { ...options, retryOf: result.runId });
      }
    }
    if (!hasUnknownEffect(result)) return result;

    assert.ok(this.lostHost || this.wasRetried, `A write was cut off for no reason: ${JSON.stringify(result.error)}`);
    assert.equal(result.error?.kind, 'tool');
    // A retry must not send that write again. It either fails, or asks and says that the write may be a repeat.
    const retried = await this.#start(code, { ...options, retryOf: result.runId });
    if (retried.status === 'paused') {
      assert.equal(retried.approvals[0].mayRepeat, true);
      await this.#soak.hosts[0].request('discard', this.#scope, retried.runId);
    } else if (!this.#wasCrashed) {
      assert.equal(retried.error?.code, 'unknown_effect');
    }
    throw new UnknownEffect();
  }

  /** Sends a request about this run's scope to the host that was last used. */
  request(method, ...args) {
    return this.#soak.hosts[this.#position].request(method, this.#scope, ...args);
  }

  async #start(code, options) {
    for (;;) {
      const result = await this.#send('run', [code, options]);
      if (result) return result;
      this.#soak.count('started again');
    }
  }

  #approve({ runId, approvals }) {
    this.approvals.push(...approvals);
    const decisions = Object.fromEntries(approvals.map(({ id }) => [id, { approved: true }]));
    return this.#send('resume', [runId, decisions], runId);
  }

  /** Sends a run or a resume to the other host. Returns `undefined` if that host stopped before it stored the run. */
  async #send(method, args, runId) {
    this.#position = 1 - this.#position;
    const host = this.#soak.hosts[this.#position];
    const sentAt = performance.now();
    let result = await host.request(method, this.#scope, ...args);

    if (host.isStopping && (result === NO_ANSWER || result.error?.kind === 'unavailable')) {
      this.lostHost = true;
      const isStored = result === NO_ANSWER || result.resumable;
      if (!isStored) this.#record(result);
      result = isStored ? await this.#waitForRecovery(runId) : undefined;
    }
    assert.notEqual(result, NO_ANSWER, 'The host did not answer.');
    if (result) this.#record(result);

    // A run fails if its process dies twice. A runaway may cause one death, so one kill by the soak is enough.
    const hosts = this.lostHost ? [host, ...this.#soak.hosts] : [host];
    this.#wasCrashed = result?.error?.kind === 'crash' && hosts.some(({ childKilledAt }) => childKilledAt > sentAt);
    return this.#wasCrashed && result.resumable ? this.#send(method, args, runId) : result;
  }

  /** Waits until the remaining hosts have finished the run, and returns its stored result, if it has one. */
  async #waitForRecovery(runId) {
    const [steadyHost] = this.#soak.hosts;
    for (let polls = 0; ; polls++) {
      const { runs } = await steadyHost.request('list', this.#scope);
      const stored = runs.find((run) => run.runId === runId || !this.#knownRunIds.has(run.runId));
      if (!stored) {
        assert.equal(runId, undefined, 'A paused run has gone from the store.');
        return undefined;
      }
      if (stored.status !== 'running' && stored.status !== 'interrupted') {
        if (polls > 0) this.#soak.count('interrupted and finished');
        return steadyHost.request('inspect', this.#scope, stored.runId);
      }
      await sleep(POLL_MS);
    }
  }

  #record(result) {
    this.#knownRunIds.add(result.runId);
    this.#soak.ledger.addResult(result);
  }
}
