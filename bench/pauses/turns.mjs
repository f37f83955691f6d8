// Measures the thread's CPU time in each turn of the event loop, so other processes matter little. A sampling profiler
// says whose code was running. It needs Node 24.
import { Session } from 'node:inspector/promises';

/**
 * zod and Valibot, with the schema's own refinements, and the functions that Ajv generates from a JSON Schema.
 * The MCP SDK, which reads and validates a server's reply, counts as a validator too.
 */
const isValidator = ({ url, functionName }) =>
  /node_modules\/(zod|valibot|@modelcontextprotocol)\/|deps\/undici/.test(url) ||
  (url === '' && /^validate\d+$/.test(functionName));

/** These have no stack, so they are charged to the code that ran before them. */
const STACKLESS = ['(garbage collector)', '(program)'];

/** Only this many of a case's longest turns are divided between Glovebox and the validators. */
const TURNS_EXAMINED = 20;

const session = new Session();
session.connect();
await session.post('Profiler.enable');

const nowMicros = () => Number(process.hrtime.bigint() / 1000n);

function readCpuMs() {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

/** Returns the result of `work`, and the longest times that Glovebox and the validators took in one turn. */
export async function measureTurns(work) {
  await session.post('Profiler.start');
  const turns = [];
  let last = { at: nowMicros(), cpuMs: readCpuMs() };
  function endTurn() {
    const now = { at: nowMicros(), cpuMs: readCpuMs() };
    turns.push({ start: last.at, end: now.at, cpuMs: now.cpuMs - last.cpuMs });
    last = now;
  }
  const timer = setInterval(endTurn, 1);
  const result = await work();
  endTurn();
  clearInterval(timer);
  const samples = listSamples((await session.post('Profiler.stop')).profile);

  let ownMs = 0;
  let validatorMs = 0;
  for (const { start, end, cpuMs } of turns.sort((a, b) => b.cpuMs - a.cpuMs).slice(0, TURNS_EXAMINED)) {
    const inTurn = samples.filter(({ at }) => at >= start && at < end);
    const share = inTurn.filter(({ inValidator }) => inValidator).length / (inTurn.length || 1);
    ownMs = Math.max(ownMs, cpuMs * (1 - share));
    validatorMs = Math.max(validatorMs, cpuMs * share);
  }
  return { result, ownMs, validatorMs };
}

function listSamples({ nodes, samples, timeDeltas, startTime }) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const validatorIds = new Set();
  // The profile lists a parent before its children.
  for (const { id, callFrame, children = [] } of nodes) {
    if (isValidator(callFrame) || validatorIds.has(id)) for (const each of [id, ...children]) validatorIds.add(each);
  }
  let at = startTime;
  let inValidator = false;
  return samples.map((id, index) => {
    at += timeDeltas[index];
    if (!STACKLESS.includes(byId.get(id).callFrame.functionName)) inValidator = validatorIds.has(id);
    return { at, inValidator };
  });
}
