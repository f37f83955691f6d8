// The mix of runs. Each case takes a `Client` and the run's number, which its results must carry, and throws if they
// are wrong.
import assert from 'node:assert/strict';
import { countRunawaysBefore, isRunaway } from './scopes.mjs';

const expectValue = (result, value) => assert.deepEqual(result.error ?? result.value, value);
const expectError = ({ error }, kind) => assert.equal(error?.kind, kind, `Not ${kind}: ${JSON.stringify(error)}`);
const listApprovedInputs = ({ approvals }) => [...new Set(approvals.map(({ input }) => JSON.stringify(input)))];

const CASES = {
  async read(client, run) {
    expectValue(await client.run(`return modules.soak.read({ n: ${run} })`), { run, n: run });
  },

  async parallel(client, run) {
    const code = `return Promise.all([1, 2, 3, 4].map((n) => modules.soak.read({ n: n + ${run} })))`;
    const expected = [1, 2, 3, 4].map((n) => ({ run, n: n + run }));
    expectValue(await client.run(code), expected);
  },

  async timer(client, run) {
    const code = `await new Promise((resolve) => setTimeout(resolve, 3));
      console.log(state.run);
      return new URL('https://x.example/${run}').pathname`;
    const result = await client.run(code, { state: { run } });
    expectValue(result, `/${run}`);
    assert.deepEqual(result.logs, [{ level: 'log', message: String(run) }]);
  },

  async 'type error'(client, run) {
    const code = `await modules.soak.write({ run: ${run}, n: 1 }); return (await modules.soak.read({ n: 1 })).no${run}`;
    const result = await client.run(code);
    expectError(result, 'type');
    assert.match(result.error.message, new RegExp(`no${run}\\b`));
  },

  async 'learned shape'(client, run) {
    expectValue(await client.run('return (await modules.soak.profile()).run'), run);
  },

  async 'saved script'(client, run) {
    const expected = [run, run + 1].map((n) => ({ run, n }));
    expectValue(await client.run(`return scripts.readTwice({ n: ${run} })`), expected);
  },

  async 'lost race'(client, run) {
    const result = await client.run(`return Promise.race([modules.soak.hang(), modules.soak.read({ n: ${run} })])`);
    expectValue(result, { run, n: run });
    assert.equal(result.calls[0].error?.reason, 'interrupted');
  },

  async file(client, run) {
    const code = `const row = await modules.soak.read({ n: 1 });
      attach({ name: '${run}.csv', mimeType: 'text/csv', data: csv.stringify([row]) });
      return row.run`;
    const result = await client.run(code);
    expectValue(result, run);
    const files = result.attachments.map(({ name, data }) => [name, Buffer.from(data, 'base64').toString()]);
    assert.deepEqual(files, [[`${run}.csv`, `run,n\r\n${run},1`]]);
  },

  async writes(client, run) {
    const code = `const run = ${run};
      const first = await modules.soak.put({ run, n: 1 });
      return [first, ...(await Promise.all([2, 3].map((n) => modules.soak.write({ run, n }))))]`;
    const expected = [1, 2, 3].map((n) => ({ run, n }));
    expectValue(await client.run(code), expected);
  },

  async pause(client, run) {
    const code = `const { run } = await modules.soak.write({ run: ${run}, n: 1 });
      return modules.soak.write({ run, n: -1 })`;
    const result = await client.run(code);
    expectValue(result, { run, n: -1 });
    assert.deepEqual(listApprovedInputs(client), [JSON.stringify({ run, n: -1 })]);
    await client.request('discard', result.runId);
  },

  async retry(client, run) {
    const write = `const done = await modules.soak.write({ run: ${run}, n: 1 });`;
    const failed = await client.run(`${write} await modules.soak.fail()`);
    expectError(failed, 'tool');
    const result = await client.run(`${write} return done`, { retryOf: failed.runId });
    expectValue(result, { run, n: 1 });
    assert.equal(result.calls[0].reused, true);
  },

  async 'data-flow guard'(client, run) {
    // The first recipient is in the script's text. The second comes from a tool, so the guard must ask about it.
    const code = `const read = await modules.soak.read({ n: 1 });
      await modules.soak.write({ run: ${run}, n: 1, to: 'kim' });
      return modules.soak.write({ run: ${run}, n: 2, to: 'user' + read.run })`;
    expectValue(await client.run(code, { seen: [] }), { run, n: 2 });
    assert.equal(listApprovedInputs(client).at(-1), JSON.stringify({ run, n: 2, to: `user${run}` }));
    // After a crash, the author of the retry has read the first attempt's results, and the guard asks about both.
    if (!client.wasRetried) assert.equal(listApprovedInputs(client).length, 1);
  },

  async runaway(client, run) {
    const [code, limits, kind] = RUNAWAYS[countRunawaysBefore(run) % RUNAWAYS.length];
    const result = await client.run(`/* ${run} */ ${code}`, { limits });
    expectError(result, kind);
    assert.equal(result.code, `/* ${run} */ ${code}`);
  },
};

/** Each is a script, its limits, and the kind of error that must stop it. */
const RUNAWAYS = [
  ['for (;;);', { cpuMs: 100 }, 'timeout'],
  ['await modules.soak.read({ n: 1 }); for (;;) await null;', { cpuMs: 100 }, 'timeout'],
  ['await modules.soak.hang()', { timeoutMs: 3000 }, 'timeout'],
  ['const all = []; for (;;) all.push(new Array(1e5).fill(1))', { memoryMb: 16 }, 'memory'],
  ['new Array(2e8).fill(0)', { memoryMb: 16, cpuMs: 30_000 }, 'memory'],
  ['for (;;) modules.soak.hang()', { maxCalls: 500 }, 'limit'],
  ['const f = (): number => f() + 1; f()', {}, 'runtime'],
  ['for (;;) setTimeout(() => {}, 1e6)', { maxTimers: 1000 }, 'limit'],
  ['"x".repeat(2e8).split("")', { memoryMb: 16, cpuMs: 30_000 }, 'memory'],
  ["for (;;) console.log('flood')", { cpuMs: 100, maxLogBytes: 10_000 }, 'timeout'],
];

/** How many of each kind there are in one round. Runs that write cost several times as much as the others. */
const WEIGHTS = {
  read: 24,
  parallel: 3,
  timer: 2,
  'type error': 2,
  'learned shape': 5,
  'saved script': 2,
  'lost race': 2,
  file: 2,
  writes: 2,
  pause: 1,
  retry: 1,
  'data-flow guard': 1,
};
const ROUND = Object.entries(WEIGHTS).flatMap(([kind, weight]) => Array(weight).fill(kind));
/** A prime that does not divide the round's length. It spreads each kind over the round. */
const STRIDE = 13;

export function chooseCase(run) {
  const kind = isRunaway(run) ? 'runaway' : ROUND[(run * STRIDE) % ROUND.length];
  return { kind, check: CASES[kind] };
}
