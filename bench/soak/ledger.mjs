// The ledger is a file with a line for each write that a tool has made. It outlives the hosts, so it shows what really
// happened, whatever the runs report. A write is identified by its input: the run's number, and `n`.
import { appendFileSync, readFileSync } from 'node:fs';
import { findTenant } from './scopes.mjs';

const EFFECTS = ['none', 'unknown', 'done'];
const nameWrite = ({ run, n }) => `write ${n} of run ${run}`;

/** This is synchronous, so that a host which is killed has either made the write or not. */
export function appendWrite(path, write) {
  appendFileSync(path, `${JSON.stringify(write)}\n`);
}

/** Compares the ledger with the writes that results report. */
export class LedgerCheck {
  /** The most certain effect that any result has reported for each write. */
  #effects = new Map();

  addResult({ calls }) {
    for (const { input, effect } of calls.filter(({ write }) => write)) {
      const name = nameWrite(input);
      if (EFFECTS.indexOf(effect) > EFFECTS.indexOf(this.#effects.get(name))) this.#effects.set(name, effect);
    }
  }

  /** Calls `onFault(kind, detail)` for each disagreement, and returns counts for the summary. */
  compare(path, onFault) {
    const made = new Map();
    let sentAgain = 0;
    for (const line of readFileSync(path, 'utf8').split('\n').filter(Boolean)) {
      const write = JSON.parse(line);
      const { tool, input, locals, idempotencyKey } = write;
      const name = nameWrite(input);
      if (locals.run !== input.run || locals.tenant !== findTenant(input.run)) onFault('crossed write', line);
      if ((this.#effects.get(name) ?? 'none') === 'none') onFault('unreported write', line);
      // Only the idempotent tool may be sent a write again, and only with the same key.
      if (tool === 'put' && made.get(name)?.idempotencyKey === idempotencyKey) sentAgain++;
      else if (made.has(name)) onFault('repeated write', line);
      made.set(name, write);
    }

    const listWrites = (effect) => [...this.#effects.keys()].filter((name) => this.#effects.get(name) === effect);
    for (const name of listWrites('done')) if (!made.has(name)) onFault('missing write', name);
    const unknown = listWrites('unknown');
    return {
      made: made.size,
      'idempotent and sent again': sentAgain,
      'with an unknown effect': unknown.length,
      'of those in fact made': unknown.filter((name) => made.has(name)).length,
    };
  }
}
