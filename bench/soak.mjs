// Makes mixed runs from many tenants on two hosts that share a Postgres, while it kills workers, compilers and hosts.
// Exits with 1 on a wrong result, a wrong write, a hang or a leak. The argument is the number of runs. Linux only.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPostgresStore } from '../dist/postgres.js';
import { createFolder, hasPostgres, startPostgres } from '../test/support/stores.js';
import { listRuns } from './glovebox.mjs';
import { chooseCase } from './soak/cases.mjs';
import { Client, UnknownEffect } from './soak/client.mjs';
import { HostHandle, NO_ANSWER } from './soak/host-handle.mjs';
import { LedgerCheck } from './soak/ledger.mjs';

const RUNS = Number(process.argv[2] ?? 100_000);
const AT_ONCE = 64;
const RUN_DEADLINE_MS = 90_000;
const SAMPLES = 20;
/** In a shorter soak, a host's caches are still filling at the half-way point. */
const MIN_RUNS_FOR_MEMORY = 20_000;
const ALLOWED_GROWTH = { heapMb: 1.1, hostMb: 1.25 };
const SHOWN_FAULTS_PER_KIND = 5;
/** The soak stops early after this many faults, as it does when a host crashes. */
const MAX_FAULTS = 200;
/** The mean number of runs between two failures of each kind. A short soak has them closer together. */
const RUNS_BETWEEN = { worker: 1000, compiler: 4000, host: 5000 };
const DRAIN_EVERY = 3;

if (!Number.isInteger(RUNS) || RUNS < 1) throw new Error(`The number of runs cannot be "${process.argv[2]}".`);
if (!hasPostgres) throw new Error('The soak needs PostgreSQL, but `initdb` was not found.');

const counts = { runs: {}, stopped: {}, recovered: {}, faults: {} };
const count = (group, name) => (counts[group][name] = (counts[group][name] ?? 0) + 1);
const countFaults = () => Object.values(counts.faults).reduce((sum, faults) => sum + faults, 0);
function onFault(kind, detail) {
  if (count('faults', kind) <= SHOWN_FAULTS_PER_KIND) console.error(`FAULT, ${kind}: ${detail}`);
}

const postgres = await startPostgres();
const folder = createFolder();
const ledgerPath = join(folder.path, 'ledger.jsonl');
writeFileSync(ledgerPath, '');
const settings = { databaseUrl: postgres.url, ledgerPath, encryptionKey: randomBytes(32).toString('hex') };
const ledger = new LedgerCheck();
/** The first host lives for the whole soak, so its memory shows a leak. The second is replaced again and again. */
const hosts = [];
const samples = [];
let [started, done, slowestMs, began] = [0, 0, 0, 0];
const isGoing = () => started < RUNS && countFaults() < MAX_FAULTS && !counts.faults['host crash'];

async function startHost() {
  const host = new HostHandle({ settings, database: postgres.pool, onFault });
  await host.request('warm');
  return host;
}

async function makeRun(run) {
  const { kind, check } = chooseCase(run);
  const client = new Client(run, { hosts, ledger, count: (event) => count('recovered', event) });
  const startedAt = performance.now();
  const checked = check(client, run).catch((error) => {
    if (!(error instanceof UnknownEffect)) onFault('wrong result', `run ${run} (${kind}): ${error.message}`);
  });
  let timer;
  const isLate = await Promise.race([
    checked,
    new Promise((resolve) => (timer = setTimeout(resolve, RUN_DEADLINE_MS, true))),
  ]);
  clearTimeout(timer);
  if (isLate) onFault('hang', `run ${run} (${kind}) did not end within ${RUN_DEADLINE_MS} ms`);
  slowestMs = Math.max(slowestMs, performance.now() - startedAt);
  count('runs', kind);
}

async function makeRuns() {
  while (isGoing()) {
    await makeRun(started++);
    if (++done % Math.ceil(RUNS / SAMPLES) === 0) await sampleMemory(done);
  }
}

async function sampleMemory(runs) {
  const memory = await hosts[0].request('measureMemory');
  if (memory === NO_ANSWER) return;
  samples.push(memory);
  const seconds = Math.round((performance.now() - began) / 1000);
  const { heapMb, hostMb, workersMb } = memory;
  console.log(
    `${runs} runs, ${seconds} s. First host: heap ${heapMb} MB, resident ${hostMb} MB, workers ${workersMb} MB.`,
  );
}

/** Calls `act` at random moments, on average once in `meanRuns` runs. */
async function repeatAtRandom(meanRuns, act) {
  for (;;) {
    const due = started + Math.min(meanRuns, RUNS / 6) * (0.5 + Math.random());
    while (isGoing() && started < due) await sleep(20);
    if (!isGoing()) return;
    await act();
  }
}

async function killChild(method, name) {
  const host = hosts[Math.round(Math.random())];
  if ((await host.request(method)) !== true) return;
  host.childKilledAt = performance.now();
  count('stopped', name);
}

let replacements = 0;
/** The new host starts first, so that a pause always has another host to be resumed on. */
async function replaceHost() {
  const old = hosts[1];
  const replacement = await startHost();
  // Few runs are in the middle of a write at any moment, so the soak waits for one that is.
  await Promise.race([old.request('waitForWrite'), sleep(2000)]);
  await sleep(Math.random() * 25);
  hosts[1] = replacement;
  const drains = ++replacements % DRAIN_EVERY === 0;
  // The time to drain is too short for some runs, which another host must then finish.
  await (drains ? old.drain(Math.floor(Math.random() * 100)) : old.kill());
  count('stopped', drains ? 'hosts drained' : 'hosts killed');
}

async function checkStore() {
  const store = createPostgresStore(postgres.pool, { encryptionKey: settings.encryptionKey });
  for (const status of ['running', 'interrupted', 'paused']) {
    for (const { scope } of (await listRuns(store, { status })).runs)
      onFault('unfinished run', `${scope} is ${status}`);
  }
}

/** Compares the last quarter of the soak with the second. Caches fill during the first. */
function checkMemory() {
  if (done < MIN_RUNS_FOR_MEMORY) {
    console.log(`Memory was not checked, as that needs ${MIN_RUNS_FOR_MEMORY} runs.`);
    return;
  }
  const quarter = Math.floor(samples.length / 4);
  const [early, late] = [samples.slice(quarter, 2 * quarter), samples.slice(3 * quarter)];
  for (const [figure, allowed] of Object.entries(ALLOWED_GROWTH)) {
    const [before, after] = [early, late].map((part) => Math.max(...part.map((sample) => sample[figure])));
    if (after > before * allowed + 3) onFault('leak of memory', `${figure} grew from ${before} to ${after}`);
  }
}

function printCounts(title, group) {
  const parts = Object.entries(group).map(([name, number]) => `${name}: ${number}`);
  console.log(`${title.padEnd(10)} ${parts.join(', ') || 'none'}`);
}

try {
  hosts.push(...(await Promise.all([startHost(), startHost()])));
  began = performance.now();
  await Promise.all([
    ...Array.from({ length: AT_ONCE }, makeRuns),
    repeatAtRandom(RUNS_BETWEEN.worker, () => killChild('killWorker', 'workers killed')),
    repeatAtRandom(RUNS_BETWEEN.compiler, () => killChild('killCompiler', 'compilers killed')),
    repeatAtRandom(RUNS_BETWEEN.host, replaceHost),
  ]);
  const seconds = (performance.now() - began) / 1000;

  await Promise.all(hosts.map((host) => host.drain(1000)));
  await checkStore();
  checkMemory();
  const writes = ledger.compare(ledgerPath, onFault);

  const speed = `${Math.round(done / seconds)} a second; the slowest took ${Math.round(slowestMs / 1000)} s`;
  console.log(`\n${done} runs in ${Math.round(seconds)} s (${speed}).`);
  printCounts('Runs', counts.runs);
  printCounts('Stopped', counts.stopped);
  printCounts('Recovered', counts.recovered);
  printCounts('Writes', writes);
  printCounts('Faults', counts.faults);
} finally {
  await Promise.all(hosts.map((host) => host.kill()));
  await postgres.stop();
  folder.remove();
}
// A run that hangs may still be polling.
process.exit(countFaults() > 0 ? 1 : 0);
