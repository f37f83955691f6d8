// The coordinator's side of one host process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** What `request` returns if the host ended before it answered. */
export const NO_ANSWER = Symbol('no answer');
const CLOSE_DEADLINE_MS = 60_000;
const CLEAN_UP_DEADLINE_MS = 10_000;

/** Counts the live workers and compilers of a host, by the title that it gave them. */
function countProcesses(hostPid) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`soak-${hostPid}-child`);
    } catch {
      return false; // It is not a process, or it has just ended.
    }
  }).length;
}

export class HostHandle {
  /** True once the soak has begun to kill or drain the host. */
  isStopping = false;
  /** When the soak last killed one of the host's workers or compilers. */
  childKilledAt = Number.NEGATIVE_INFINITY;
  #child;
  #database;
  #onFault;
  #pending = new Map();
  #nextId = 0;
  /** Resolves once the host has ended, and nothing that it sent to the database can still take effect. */
  #ended;

  constructor({ settings, database, onFault }) {
    this.#database = database;
    this.#onFault = onFault;
    this.#child = fork(new URL('host.mjs', import.meta.url), [JSON.stringify(settings)], {
      execArgv: ['--expose-gc'],
    });
    this.#child.on('message', ({ id, value }) => {
      this.#pending.get(id)?.(value);
      this.#pending.delete(id);
    });
    this.#ended = this.#waitForEnd();
  }

  /** Calls one of the `METHODS` of host.mjs. */
  request(method, ...args) {
    if (!this.#child.connected) return this.#ended.then(() => NO_ANSWER);
    const id = this.#nextId++;
    // A send fails only if the host has ended, and `#waitForEnd` answers the request then.
    this.#child.send({ id, method, args }, () => {});
    return new Promise((resolve) => this.#pending.set(id, resolve));
  }

  async kill() {
    this.isStopping = true;
    this.#child.kill('SIGKILL');
    await this.#ended;
  }

  async drain(drainMs) {
    this.isStopping = true;
    const left = await Promise.race([
      this.request('close', drainMs),
      sleep(CLOSE_DEADLINE_MS, NO_ANSWER, { ref: false }),
    ]);
    if (left === NO_ANSWER) this.#onFault('hang', 'A host did not finish draining.');
    else this.#reportLeaks(left, 'in a drained host');
    await this.kill();
  }

  async #waitForEnd() {
    const [code, signal] = await once(this.#child, 'exit');
    if (!this.isStopping) this.#onFault('host crash', `A host ended by itself, with ${signal ?? code}.`);

    const deadline = performance.now() + CLEAN_UP_DEADLINE_MS;
    let left;
    do {
      await sleep(50);
      left = { processes: countProcesses(this.#child.pid), connections: await this.#countConnections() };
    } while (left.processes + left.connections > 0 && performance.now() < deadline);
    this.#reportLeaks(left, 'after a host ended');
    for (const resolve of this.#pending.values()) resolve(NO_ANSWER);
  }

  async #countConnections() {
    const sql = 'SELECT 1 FROM pg_stat_activity WHERE application_name = $1';
    return (await this.#database.query(sql, [`host-${this.#child.pid}`])).rowCount;
  }

  #reportLeaks(counts, where) {
    for (const [name, count] of Object.entries(counts)) {
      if (count !== 0) this.#onFault(`leak of ${name}`, `${count} left ${where}`);
    }
  }
}
