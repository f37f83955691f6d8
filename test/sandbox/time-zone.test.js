import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { askForWrites, createExecutor, createMemoryStore } from 'glovebox';
import { expect, test } from 'vitest';
import { approveAll, evaluate, office, valueIn } from '../support/scripts.js';

/** Uses every local method of Date, on the days of 2026 when some zone changes its clocks, and on a few odd dates. */
function probe() {
  const out = [];
  const days = [
    [2, 8],
    [2, 29],
    [3, 5],
    [9, 4],
    [9, 25],
    [10, 1],
    [11, 31],
  ];
  const dates = days.flatMap((day) => [0, 90, 135, 195].map((minutes) => new Date(2026, ...day, 0, minutes)));
  const texts = ['2026-07-01', '2026-07-01T09:00', '2026-07-01T09:00Z', '2026-07-01 09:00:00.5+02:00', '7/1/2026'];
  texts.push('July 1, 2026 9:00 PM', 'Wed, 01 Jul 2026 09:00:00 GMT', 'Jul 1 2026 09:00 EST', '2026-7-1', 'no');
  for (const date of [...dates, ...texts.map((text) => new Date(text)), new Date(99, 0), new Date(1880, 5, 1)]) {
    out.push([date.getTime(), date.getTimezoneOffset(), date.getDay(), date.toDateString(), date.toLocaleString()]);
    // V8 names a zone by the rules of a later year, for a date before 1970.
    if (date > 0) out.push([`${date}`, date.toTimeString(), Date.parse(date), date.toLocaleTimeString('de')]);
    if (date > 0)
      out.push([
        Intl.DateTimeFormat('en', { hour: 'numeric' }).format(date),
        date.toLocaleDateString('en', { timeZone: 'UTC' }),
      ]);
    for (const field of ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds']) {
      out.push([date[`get${field}`](), new Date(date)[`set${field}`](date[`get${field}`]() + 1)]);
    }
  }
  class Day extends Date {}
  return JSON.stringify([
    out,
    new Day(2026, 0, 1).getHours(),
    new Day() instanceof Date,
    new Date().constructor === Date,
  ]);
}

test.each(['America/New_York', 'Europe/Paris', 'Australia/Lord_Howe'])(
  'dates in %s are as in Node',
  async (timeZone) => {
    const [own, { stdout }] = await Promise.all([
      evaluate(`(${probe})()`, { timeZone }),
      promisify(execFile)(process.execPath, ['-p', `(${probe})()`], { env: { TZ: timeZone } }),
    ]);
    expect(JSON.parse(own)).toEqual(JSON.parse(stdout));
  },
);

test('a run keeps its zone through a pause, and its neighbour keeps UTC', async () => {
  const options = { modules: [office().module], policy: askForWrites, store: createMemoryStore() };
  const zone = 'Intl.DateTimeFormat().resolvedOptions().timeZone';
  const paused = await createExecutor(options).run(`await modules.t.send(1); return ${zone}`, {
    timeZone: 'Asia/Tokyo',
  });
  const other = createExecutor({ ...options, timeZone: 'Europe/Paris' });
  expect(valueIn(await other.resume(paused.runId, approveAll(paused)))).toBe('Asia/Tokyo');
  expect(other.instructions()).toContain('Europe/Paris');
  expect(await evaluate(zone)).toBe('UTC');
});

test.each(['Europe/Pairs', '+02:00', 2])('%j is refused', (timeZone) => {
  expect(() => createExecutor({ modules: [], timeZone })).toThrow('timeZone must be the name of an IANA time zone');
});
