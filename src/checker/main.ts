// The entry point of a compiler process. It compiles each script that the host sends, and replies with the result.
import { getHeapStatistics } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { connectToHost, killProcessGroup } from '../../sandbox/ipc/connect-to-host.js';
import type { CompilerReply, CompilerRequest, ModuleDeclarations } from '../compile/protocol.js';
import { compile } from './compile.js';
import { buildCodeCache, codeCache } from './toolchain.js';

/** The bundled text of watchdog.ts, which the build inserts. */
declare const WATCHDOG: string;

/** The process keeps every module that it is sent, so it asks to be replaced once its heap is larger than this. */
const RECYCLE_HEAP_BYTES = 192 * 1024 * 1024;

function crash(error: unknown): void {
  console.error(error);
  killProcessGroup();
}

const modules = new Map<string, ModuleDeclarations>();

const send = connectToHost<CompilerRequest, CompilerReply>((request) => {
  if (request.type === 'module') {
    modules.set(request.key, request.module);
    return;
  }
  const requested = request.modules?.flatMap((key) => modules.get(key) ?? []);
  compile(request.text, requested, { hasInput: request.hasInput }).then((compiled) => {
    send({ type: 'compiled', compiled, needsRecycling: getHeapStatistics().used_heap_size > RECYCLE_HEAP_BYTES });
  }, crash);
});

// Compile a sample first. Otherwise, starting esbuild and reading the library would count against a script's deadline.
const WARM_UP_MODULE = {
  name: 'm',
  types: '',
  constraints: {},
  tools: '{ t: (input: { a: string }) => Promise<{ b: number[] }> }',
};
compile("(await modules.m.t({ a: 'a' as string })).b.map(String)", [WARM_UP_MODULE]).then(() => {
  // Only a script can keep this thread busy for long, so the watchdog starts last and does not delay start-up.
  new Worker(WATCHDOG, { eval: true }).on('error', crash);
  const newCache = codeCache.isWritable ? buildCodeCache() : undefined;
  send({ type: 'ready', text: newCache?.toString('base64') ?? '' });
}, crash);
