// Set-up that the tests of tenants share.
import { setMaxListeners } from 'node:events';
import { createExecutor } from 'glovebox';
import { onTestFinished } from 'vitest';
import { isWorker, ownPool } from '../support/processes.js';

/** Returns a pool, and a function that says how many workers it has started. */
export function createCountingPool(options) {
  let starts = 0;
  const wrapCommand = (command) => {
    if (isWorker(command)) starts++;
    return command;
  };
  return { pool: ownPool({ ...options, wrapCommand }), countStarts: () => starts };
}

/** Starts `count` runs of a script, which are aborted when the test ends. `results` fills as they end. */
export function flood(code, count, options) {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const executor = createExecutor({ modules: [], tenant: 'flooder', ...options });
  const results = [];
  const runs = Array.from({ length: count }, async () => {
    results.push(await executor.run(code, { signal: controller.signal }));
  });
  onTestFinished(() => (controller.abort(), Promise.all(runs)));
  return { results, done: Promise.all(runs) };
}
