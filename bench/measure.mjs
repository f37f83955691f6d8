// Measures latency and throughput, and checks the value of every run.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

let lastId = 0;

/** Returns the value of the nearest rank. */
export const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * q) - 1];

export async function timeOnce(execute, workload) {
  const [script, expected] = workload(++lastId);
  const began = performance.now();
  const value = await execute(script);
  const ms = performance.now() - began;
  assert.equal(value, expected);
  return ms;
}

/**
 * Times the contenders in turns of `burst` runs, so that changes in the machine's speed affect all of them equally. The
 * first turn is a warm-up. Each run waits `restMs` first, so that its time leaves out the clean-up of the run before.
 */
export async function measureLatencies(contenders, workload, { turns, burst, restMs = 10 }) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let turn = -1; turn < turns; turn++) {
    for (const [name, execute] of Object.entries(contenders)) {
      for (let i = 0; i < burst; i++) {
        if (restMs > 0) await sleep(restMs);
        const ms = await timeOnce(execute, workload);
        if (turn >= 0) times[name].push(ms);
      }
      await sleep(50);
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, ms]) => [name, { median: quantile(ms, 0.5), p99: quantile(ms, 0.99) }]),
  );
}

export async function measureRunsPerSecond(contenders, workload, { turns, atOnce, turnMs }) {
  const rates = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let turn = -1; turn < turns; turn++) {
    for (const [name, execute] of Object.entries(contenders)) {
      const began = performance.now();
      let runs = 0;
      const runUntilTurnEnds = async () => {
        for (; performance.now() - began < turnMs; runs++) await timeOnce(execute, workload);
      };
      await Promise.all(Array.from({ length: atOnce }, runUntilTurnEnds));
      if (turn >= 0) rates[name].push((runs * 1000) / (performance.now() - began));
      await sleep(200);
    }
  }
  return Object.fromEntries(Object.entries(rates).map(([name, values]) => [name, { median: quantile(values, 0.5) }]));
}
