// A host process: one replica of an application, built as docs/guide/replicas.md says. It answers the coordinator's
// requests, and finishes the runs that other hosts leave.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPostgresStore } from '../../dist/postgres.js';
import { connectPostgres } from '../../test/support/stores.js';
import { createExecutor, createPool, listRuns } from '../glovebox.mjs';
import { parseScope } from './scopes.mjs';
import { createModule, policy, SAVED_SCRIPTS } from './tools.mjs';

const RECOVER_EVERY_MS = 1000;
const { databaseUrl, ledgerPath, encryptionKey } = JSON.parse(process.argv[2]);

const countOpenFiles = () => readdirSync('/proc/self/fd').length;
const listChildPids = () => readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').match(/\d+/g) ?? [];

const database = await connectPostgres(databaseUrl, { application_name: `host-${process.pid}` });
// Node keeps a few descriptors open once it has loaded `pg` and started a child, so both come before the count.
await once(spawn('true'), 'close');
const filesBefore = countOpenFiles();

const store = createPostgresStore(database, { encryptionKey });
// The title lets the coordinator find a worker or compiler that outlives this host.
const pool = createPool({
  wrapCommand: ({ command, args }) => ({ command, args: [`--title=soak-${process.pid}-child`, ...args] }),
});
const events = new EventEmitter();
const modules = [createModule(ledgerPath, () => events.emit('write'))];
const warmed = pool.warm();

function createExecutorFor(scope) {
  const locals = parseScope(scope);
  return createExecutor({ modules, scripts: SAVED_SCRIPTS, policy, store, pool, scope, tenant: locals.tenant, locals });
}

async function recoverRuns() {
  let cursor;
  do {
    const page = await listRuns(store, { status: 'interrupted', cursor });
    await Promise.all(page.runs.map(({ runId, scope }) => createExecutorFor(scope).resume(runId, { decisions: {} })));
    cursor = page.cursor;
  } while (cursor);
}

let isClosing = false;
async function recoverUntilClosed() {
  while (!isClosing) {
    await recoverRuns();
    await sleep(RECOVER_EVERY_MS);
  }
}
const recovering = recoverUntilClosed();

/** Returns whether there was a process to kill. The pool may still list one that has just ended, and freed its id. */
function killOne(processes) {
  const children = processes.filter(({ pid }) => listChildPids().includes(String(pid)));
  const victim = children[Math.floor(Math.random() * children.length)];
  return victim !== undefined && process.kill(victim.pid, 'SIGKILL');
}

const METHODS = {
  warm: () => warmed,
  run: (scope, code, options) => createExecutorFor(scope).run(code, options),
  resume: (scope, runId, decisions) => createExecutorFor(scope).resume(runId, { decisions }),
  inspect: (scope, runId) => createExecutorFor(scope).inspect(runId),
  list: (scope) => createExecutorFor(scope).list(),
  discard: (scope, runId) => createExecutorFor(scope).discard(runId),
  waitForWrite: () => once(events, 'write'),
  killWorker: () => killOne(pool.stats().workers),
  killCompiler: () => killOne(pool.stats().compilers),

  measureMemory() {
    globalThis.gc();
    const { heapUsed, rss } = process.memoryUsage();
    const workersMb = pool.stats().workers.reduce((sum, { memoryMb }) => sum + memoryMb, 0);
    return { heapMb: Math.round(heapUsed / 2 ** 20), hostMb: Math.round(rss / 2 ** 20), workersMb };
  },

  /** Drains the host, and returns counts of what is left in it. Each should be 0. */
  async close(drainMs) {
    isClosing = true;
    await pool.close({ drainMs });
    await recovering;
    const { running, waiting, journalBytes } = pool.stats();
    const connections = database.totalCount - database.idleCount;
    // `end` would wait for ever for a connection that is in use.
    if (connections === 0) await database.end();
    await sleep(200);
    return {
      running,
      waiting,
      journalBytes,
      connections,
      processes: listChildPids().length,
      descriptors: countOpenFiles() - filesBefore,
      timers: process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length,
    };
  },
};

// An exception is not caught. It ends the host, which the coordinator reports as a fault.
process.on('message', async ({ id, method, args }) => process.send({ id, value: await METHODS[method](...args) }));
process.on('disconnect', () => process.exit());
