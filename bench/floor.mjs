// Measures what Glovebox's design costs with none of Glovebox's code: a fresh isolate for each run, and a pipe and an
// isolate's own thread for each call. No change to Glovebox can make it faster than this.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import ivm from 'isolated-vm';
import { quantile } from './measure.mjs';

async function measureMedianMs(times, work) {
  const samples = [];
  while (samples.length < times) {
    const began = performance.now();
    await work();
    samples.push(performance.now() - began);
  }
  return Number(quantile(samples, 0.5).toPrecision(2));
}

/** Passes each message through an isolate, which sends it back through a callback, as a tool call is sent. */
function echo() {
  const context = new ivm.Isolate().createContextSync();
  const send = new ivm.Callback((text) => void process.stdout.write(text), { ignored: true });
  const step = context.evalClosureSync('return (text) => $0(text)', [send], { result: { reference: true } });
  process.stdin.setEncoding('utf8').on('data', (text) => step.apply(undefined, [text]));
}

async function measure() {
  const child = spawn(process.execPath, ['--no-node-snapshot', import.meta.filename, 'echo']);
  const callsMs = await measureMedianMs(50, async () => {
    for (let call = 0; call < 200; call++) {
      child.stdin.write('{"n":1}');
      await once(child.stdout, 'data');
    }
  });
  child.kill();
  const isolateMs = await measureMedianMs(500, () => {
    const isolate = new ivm.Isolate();
    isolate.createContextSync();
    isolate.dispose();
  });
  console.table({
    '200 empty calls in sequence': { ms: callsMs },
    'An empty isolate, made and freed': { ms: isolateMs },
  });
}

if (process.argv[2] === 'echo') echo();
else await measure();
