// Measures the console with 100,000 runs in SQLite, and with 5,000 calls in one run. It reports CPU time.
import { createSqliteStore } from '../dist/sqlite.js';
import { copyNewestRun } from '../test/console/many-runs.js';
import { createBank, pay } from '../test/console/support.js';
import { openSqlite } from '../test/support/stores.js';

const store = createSqliteStore(await openSqlite('node:sqlite', ':memory:'));
const bank = createBank({ store });
await bank.run('ada', pay('x'));
await bank.run('bo', 'return modules.bank.balance({ n: 1 })');
await copyNewestRun(store, store, 100_000);
const { runId } = await bank.run(
  'bo',
  'await Promise.all(Array.from({ length: 5000 }, (_, n) => modules.bank.balance({ n })))',
);

async function searchAll(params) {
  for (let page = await bank.get('runs', params); page.cursor; ) {
    page = await bank.get('runs', { ...params, cursor: page.cursor });
  }
}

const CASES = {
  'A page of runs': () => bank.get('runs'),
  "A page of one user's runs": () => bank.get('runs', { scope: 'user-7' }),
  'The inbox': () => bank.get('inbox'),
  'A search of all runs for a rare tool': () => searchAll({ tool: 'pay' }),
  'A run of 5,000 calls': () => bank.get('run', { id: runId, scope: 'bo' }),
  'One of its calls': () => bank.get('call', { id: runId, scope: 'bo', call: 'c5000' }),
};
for (const [name, request] of Object.entries(CASES)) {
  const times = [];
  for (let turn = 0; turn < 3; turn++) {
    const before = process.cpuUsage();
    await request();
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / 1000);
  }
  console.log(`| ${name} | ${times.sort((a, b) => a - b)[1].toFixed(1)} ms |`);
}
