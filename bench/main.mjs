// Glovebox beside its peers. Arguments, if any, name the sections to run.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { glovebox, moduleOf, piCodemode, tanstack, vercelRun } from './contenders.mjs';
import { coldStart, megabytesPerWaitingRun, newExecutorMs } from './footprint.mjs';
import { defineModule } from './glovebox.mjs';
import { latencies, runsPerSecond, timeOnce } from './measure.mjs';
import { oneCall, oneTypedCall, parallel, reduce, sequence, TOOLS } from './workloads.mjs';

/** A folder of JSON files, each a server's `{ tools }`. */
const CATALOGUE = process.env.MCP_TOOLS ?? join(import.meta.dirname, '../../shared/data/mcp-tools');

function catalogueModules() {
  if (!existsSync(CATALOGUE)) return [];
  return readdirSync(CATALOGUE).map((file) => {
    const module = defineModule(file.replace('.json', ''));
    for (const { name, ...config } of JSON.parse(readFileSync(join(CATALOGUE, file), 'utf8')).tools) {
      module.registerFunction(name, config, () => {});
    }
    return module;
  });
}

const others = catalogueModules();
const peers = { TanStack: tanstack(TOOLS), 'Vercel run': vercelRun(TOOLS), 'pi-codemode': piCodemode(TOOLS) };
const ours = { Glovebox: glovebox(TOOLS) };
const unchecked = { 'Glovebox, no type check': glovebox(TOOLS, { typeCheck: false }) };
const all = { ...ours, ...peers };
/** pi-codemode takes no TypeScript, and starts a thread for each run, so that it has nothing to warm up. */
const { 'pi-codemode': _, ...lasting } = all;

const round = (value) => Number(value.toPrecision(3));
const peerMedians = (figures) => Object.keys(peers).flatMap((name) => figures[name]?.median ?? []);
const ofFastest = (figures, name = 'Glovebox') => figures[name].median / Math.min(...peerMedians(figures));
const verdicts = [];

function show(title, figures) {
  console.log(`\n${title}`);
  const rounded = (row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, round(value)]));
  console.table(Object.fromEntries(Object.entries(figures).map(([name, row]) => [name, rounded(row)])));
  return figures;
}

function target(what, measured, atMost) {
  verdicts.push({ what, measured: round(measured), 'at most': atMost, met: measured <= atMost });
}

/** A long-lived backend has compiled its hot code. */
async function warmUp(workload, runs) {
  for (const execute of Object.values(lasting)) {
    for (let i = 0; i < runs; i++) await timeOnce(execute, workload);
  }
}

const SECTIONS = {
  async one() {
    const loaded = others.length > 0 ? { 'Glovebox, all tools': glovebox(TOOLS, { others }) } : {};
    if (others.length === 0) console.log(`There is no catalogue at ${CATALOGUE}. Set MCP_TOOLS to measure with one.`);
    await warmUp(oneCall, 500);
    const contenders = { ...ours, ...unchecked, ...loaded, ...peers };
    const rested = show('One call, 10 ms apart (ms)', await latencies(contenders, oneCall, { turns: 20, burst: 10 }));
    show('One call, back to back (ms)', await latencies(contenders, oneCall, { turns: 10, burst: 10, restMs: 0 }));
    await warmUp(oneTypedCall, 200);
    const typed = show('One call, with a type (ms)', await latencies(lasting, oneTypedCall, { turns: 20, burst: 10 }));
    target('one call / fastest peer', ofFastest(rested), 0.9);
    target('one call, with a type / fastest peer', ofFastest(typed), 0.9);
    target('one call, no type check / fastest peer', ofFastest(rested, 'Glovebox, no type check'), 0.5);
    if (others.length > 0)
      target('one call, all tools / few', rested['Glovebox, all tools'].median / rested.Glovebox.median, 1.2);
  },

  async sequence() {
    await warmUp(sequence, 100);
    const figures = show('200 calls in sequence (ms)', await latencies(all, sequence, { turns: 10, burst: 4 }));
    const [inProcess, ...rest] = peerMedians(figures);
    target('200 calls / TanStack', figures.Glovebox.median / inProcess, 2);
    target('200 calls / faster of the other two', figures.Glovebox.median / Math.min(...rest), 0.5);
  },

  async parallel() {
    const figures = show(
      '20 calls of 50 ms in Promise.all (ms)',
      await latencies(all, parallel(20), { turns: 5, burst: 3 }),
    );
    const single = show('One call of 50 ms (ms)', await latencies(ours, parallel(1), { turns: 5, burst: 3 }));
    target('20 parallel calls / one', figures.Glovebox.median / single.Glovebox.median, 1.15);
    target('20 parallel calls / fastest peer', ofFastest(figures), 1);
  },

  async reduce() {
    await warmUp(reduce(1), 30);
    const figures = show('Reducing a 1 MB result (ms)', await latencies(all, reduce(1), { turns: 10, burst: 3 }));
    const large = show('Reducing a 10 MB result (ms)', await latencies(ours, reduce(10), { turns: 5, burst: 3 }));
    target('1 MB / fastest peer', ofFastest(figures), 1.1);
    target('10 MB / 1 MB', large.Glovebox.median / figures.Glovebox.median, 12);
  },

  async throughput() {
    const options = { turns: 5, atOnce: 8, turnMs: 1500 };
    const figures = show(
      'Runs a second, 8 at once',
      await runsPerSecond({ ...ours, ...unchecked, ...peers }, oneCall, options),
    );
    target("best peer's runs a second / ours", Math.max(...peerMedians(figures)) / figures.Glovebox.median, 1);
  },

  async footprint() {
    target('MB for each of 500 waiting runs', await megabytesPerWaitingRun(500), 3);
    target('ms for a new executor and its instructions', newExecutorMs([...others, moduleOf(TOOLS)]), 1);
    const { importMs, firstResultMs } = coldStart();
    target('ms to import glovebox', importMs, 150);
    target('ms to the first result of a cold process', firstResultMs, 1200);
  },
};

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
const chosen = process.argv.slice(2);
for (const [name, section] of Object.entries(SECTIONS)) {
  if (chosen.length === 0 || chosen.includes(name)) await section();
}
console.log('\nTargets');
console.table(verdicts);
// Some peers keep their threads.
process.exit();
