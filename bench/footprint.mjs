// Measures Glovebox's other costs: the memory of a waiting run, the time to create an executor, and a cold start.
// `node bench/footprint.mjs PATH` compares the cold start with that of another built checkout.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createExecutor, createPool, defineModule } from './glovebox.mjs';
import { quantile } from './measure.mjs';

const ROOT = join(import.meta.dirname, '..');

/** Returns the growth of the host and its workers, new ones included, for each of `count` runs that wait on a tool. */
export async function measureWaitingRunMb(count) {
  const pool = createPool();
  const [allWaiting, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  let waiting = 0;
  const module = defineModule('bench').registerFunction('wait', {}, () => {
    if (++waiting === count) allWaiting.resolve();
    return answer.promise;
  });
  const executor = createExecutor({ modules: [module], pool });
  const totalMb = () =>
    pool.stats().workers.reduce((sum, { memoryMb }) => sum + memoryMb, process.memoryUsage.rss() / 2 ** 20);

  await executor.run('await new Promise((resolve) => setTimeout(resolve, 200))');
  const beforeMb = totalMb();
  const runs = Array.from({ length: count }, (_, n) => executor.run(`await modules.bench.wait(); return ${n}`));
  await allWaiting.promise;
  await sleep(200);
  const grownMb = totalMb() - beforeMb;
  answer.resolve();
  await Promise.all(runs);
  await pool.close();
  return grownMb / count;
}

export function measureNewExecutorMs(modules) {
  const times = Array.from({ length: 1000 }, (_, n) => {
    const began = performance.now();
    createExecutor({ modules, scope: `${n}`, limits: { timeoutMs: 10_000 } }).instructions();
    return performance.now() - began;
  });
  return quantile(times, 0.5);
}

const COLD_START_PROGRAM = `
  const began = performance.now();
  const { createExecutor, defineModule } = await import('./dist/index.js');
  const importMs = performance.now() - began;
  const module = defineModule('bench').registerFunction('one', {}, () => 1);
  const { status } = await createExecutor({ modules: [module] }).run('return modules.bench.one()');
  console.log(JSON.stringify({ status, importMs, firstResultMs: performance.now() }));`;

/** Starts a process on the built checkout in `folder`, and returns its times to import Glovebox and to a first result. */
function timeColdStart(folder) {
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', COLD_START_PROGRAM], { cwd: folder });
  const { status, ...times } = JSON.parse(output);
  if (status !== 'ok') throw new Error(`A cold run failed in ${folder}.`);
  return times;
}

const findMedian = (rows, figure) =>
  quantile(
    rows.map((row) => row[figure]),
    0.5,
  );

/** Returns the median times to import Glovebox, and from the start of a process to its first result. */
export function measureColdStart() {
  const starts = Array.from({ length: 7 }, () => timeColdStart(ROOT));
  return { importMs: findMedian(starts, 'importMs'), firstResultMs: findMedian(starts, 'firstResultMs') };
}

/** Compares the time to a first result with that of another built checkout, without the code cache and with it. */
function compareColdStarts(otherFolder) {
  const turns = Array.from({ length: 5 }, () => {
    rmSync(join(ROOT, 'node_modules/.cache/glovebox'), { recursive: true, force: true });
    const [first, other, later] = [ROOT, otherFolder, ROOT].map((folder) => timeColdStart(folder).firstResultMs);
    return { first, other, later, firstRatio: first / other, laterRatio: later / other };
  });
  const summarise = (figure) => ({
    ms: Math.round(findMedian(turns, figure)),
    ratio: figure === 'other' ? 1 : Number(findMedian(turns, `${figure}Ratio`).toFixed(2)),
  });
  return {
    'The other build': summarise('other'),
    'The first start after an install': summarise('first'),
    'Later starts': summarise('later'),
  };
}

if (process.argv[1] === import.meta.filename) {
  if (!process.argv[2]) throw new Error('Give the path of another built checkout: node bench/footprint.mjs PATH');
  console.table(compareColdStarts(process.argv[2]));
}
