// Measures how much one tenant's flood slows another tenant's runs: `node bench/fairness.mjs [flood...]`.
// For each flood it prints the other tenant's median as a multiple of its quiet median, and exits with 1 if that is over
// 5 or if any of its runs failed. FLOOD_SECONDS sets the length of each flood, and POOL gives createPool's options as JSON.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSlowScript } from '../test/compile/fixtures/slow-script.js';
import { createExecutor, createPool, defineModule } from './glovebox.mjs';
import { quantile } from './measure.mjs';

const MAX_RATIO = 5;
const FLOOD_MS = Number(process.env.FLOOD_SECONDS ?? 12) * 1000;
const REST_MS = 10;

/** Each flood keeps this many copies of its script going. */
const FLOODS = {
  'slow-checks': { atOnce: 12, script: buildSlowScript() },
  'busy-loops': { atOnce: 50, script: 'for (;;);' },
  crashes: { atOnce: 12, script: '"x".repeat(2e8).split("")' },
};

const modules = [defineModule('t').registerFunction('echo', { inputSchema: { type: 'object' } }, (input) => input)];

/** Makes one run after another for `ms`, and returns their times and the codes of those that failed. */
async function timeRuns(executor, ms) {
  const times = [];
  const failures = [];
  for (const end = performance.now() + ms; performance.now() < end; await sleep(REST_MS)) {
    const n = times.length;
    const began = performance.now();
    const result = await executor.run(`return modules.t.echo({ n: ${n} })`);
    times.push(performance.now() - began);
    if (result.value?.n !== n) failures.push(result.error?.code ?? 'wrong_value');
  }
  return { times, failures };
}

async function measure({ atOnce, script }) {
  const pool = createPool(JSON.parse(process.env.POOL ?? '{}'));
  await pool.warm();
  const other = createExecutor({ modules, pool, tenant: 'other', limits: { timeoutMs: 1000 } });
  await timeRuns(other, FLOOD_MS / 6);
  const quiet = await timeRuns(other, FLOOD_MS / 4);

  const flooder = createExecutor({ modules, pool, tenant: 'flooder' });
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const flood = Array.from({ length: atOnce }, async () => {
    while (!signal.aborted) await Promise.all([flooder.run(script, { signal }), sleep(REST_MS)]);
  });
  const flooded = await timeRuns(other, FLOOD_MS);
  controller.abort();
  await Promise.all(flood);
  await pool.close();

  const [quietMs, floodedMs] = [quiet, flooded].map(({ times }) => quantile(times, 0.5));
  return { quietMs, floodedMs, ratio: floodedMs / quietMs, ...flooded };
}

const round = (value) => Number(value.toFixed(1));
const rows = {};
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(FLOODS)) {
  if (!FLOODS[name]) throw new Error(`There is no flood '${name}'. Choose from: ${Object.keys(FLOODS).join(', ')}.`);
  const { quietMs, floodedMs, ratio, times, failures } = await measure(FLOODS[name]);
  rows[name] = {
    'quiet ms': round(quietMs),
    'flooded ms': round(floodedMs),
    ratio: round(ratio),
    'slowest ms': round(quantile(times, 1)),
    runs: times.length,
    failed: failures.length === 0 ? 0 : `${failures.length} (${[...new Set(failures)].join(', ')})`,
  };
  if (ratio > MAX_RATIO || failures.length > 0) process.exitCode = 1;
}
console.table(rows);
