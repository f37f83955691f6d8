// The entry of a compiler process.
import { getHeapStatistics } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { connectToHost, die } from '../../../sandbox/process/parent.js';
import type { Reply, Request } from '../protocol.js';
import { compile } from './compile.js';

/** The bundled text of watchdog.ts, which the build puts here. */
declare const WATCHDOG: string;

/** The checker keeps something of every script, and of every module that it was sent. */
const WORN_HEAP_BYTES = 192 * 1024 * 1024;

function crash(error: unknown): void {
  console.error(error);
  die();
}

new Worker(WATCHDOG, { eval: true }).on('error', crash);

const send = connectToHost<Request, Reply>((request) => {
  if (request.type === 'module') return;
  compile(request.text).then((compiled) => {
    send({ type: 'compiled', compiled, worn: getHeapStatistics().used_heap_size > WORN_HEAP_BYTES });
  }, crash);
});

compile('').then(() => send({ type: 'ready' }), crash);
