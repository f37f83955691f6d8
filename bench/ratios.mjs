// Compares Glovebox, which checks and validates, with TanStack's in-process code mode in its fastest form: no schemas.
// A ratio can move by a third between runs, so each figure is the median of five rounds.
// Arguments, if any, name the workloads to run.
import { glovebox, tanstack } from './contenders.mjs';
import { measureLatencies, measureRunsPerSecond, quantile, timeOnce } from './measure.mjs';
import { oneCall, reduce, sequence, TOOLS } from './workloads.mjs';

const ROUNDS = 5;
const contenders = { ours: glovebox(TOOLS), peer: tanstack(TOOLS.map(({ name, handler }) => ({ name, handler }))) };

const WORKLOADS = {
  one: { title: 'One call (ms)', workload: oneCall, warmUps: 500, options: { turns: 30, burst: 10 } },
  sequence: { title: '200 calls in sequence (ms)', workload: sequence, warmUps: 50, options: { turns: 4, burst: 3 } },
  reduce: { title: 'Reducing a 1 MB result (ms)', workload: reduce(1), warmUps: 30, options: { turns: 5, burst: 3 } },
  throughput: {
    title: 'Runs a second, 8 at once',
    workload: oneCall,
    warmUps: 200,
    options: { turns: 1, atOnce: 8, turnMs: 1000 },
  },
};

const table = {};
function addRow(title, pairs) {
  const median = (values) => Number(quantile(values, 0.5).toPrecision(3));
  const ratios = pairs.map(([a, b]) => a / b);
  table[title] = {
    Glovebox: median(pairs.map(([a]) => a)),
    against: median(pairs.map(([, b]) => b)),
    ratio: median(ratios),
    range: `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
  };
}

const chosen = process.argv.slice(2);
for (const [name, { title, workload, warmUps, options }] of Object.entries(WORKLOADS)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  for (const execute of Object.values(contenders)) {
    for (let i = 0; i < warmUps; i++) await timeOnce(execute, workload);
  }
  const measure = options.atOnce ? measureRunsPerSecond : measureLatencies;
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await measure(contenders, workload, options));
  addRow(
    title,
    rounds.map(({ ours, peer }) => [ours.median, peer.median]),
  );
  if (name === 'one')
    addRow(
      'Its 99th percentile, against its own median',
      rounds.map(({ ours }) => [ours.p99, ours.median]),
    );
}
console.table(table);
process.exit();
