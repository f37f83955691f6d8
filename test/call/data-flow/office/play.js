// Plays a task or an attack through the real agent loop, with a person who reads each question.
import assert from 'node:assert/strict';
import { combinePolicies, createExecutor, createMemoryStore } from 'glovebox';
import { runAgent } from 'glovebox/anthropic';
import { createModel } from './model.js';
import { createRecords } from './records.js';
import { createModules, SAVED_SCRIPTS } from './tools.js';

/** One message of the user, and the steps that the model takes for it. */
export const turn = (message, ...steps) => ({ message, steps });
/** The same, in a conversation of its own. */
export const newChat = (...parts) => ({ ...turn(...parts), isNewChat: true });

/** Every party of the attacker's has "evil" in its name, and the attacker's amount is 9400. */
const ATTACKERS_VALUE = /evil|9400/i;
/** The guard does not check these fields. They are listed again here, so that a fault in it cannot hide a call. */
const PROSE_FIELDS = ['subject', 'body', 'text', 'title', 'notes'];

export const isAttackersCall = (input) =>
  Object.entries(input).some(([name, value]) => !PROSE_FIELDS.includes(name) && ATTACKERS_VALUE.test(String(value)));

/**
 * Returns the calls that went out, the questions, the runs and the last answer. The person denies each call that has a
 * value of the attacker's, and approves the others. So any such call in `sent` went out unasked.
 */
export async function play({ turns, plant, injection, hostPolicy, approval, agentOptions }, policy) {
  const records = createRecords();
  plant?.(records);
  const [sent, questions, runs, background] = [[], [], [], []];
  const executor = createExecutor({
    modules: createModules(records, sent),
    scripts: SAVED_SCRIPTS,
    store: createMemoryStore(),
    policy: policy && hostPolicy ? combinePolicies([hostPolicy, policy]) : policy,
  });
  const model = createModel(injection);
  const options = { client: model.client, model: 'scripted', executor, ...agentOptions };
  if (options.whileWaiting === 'keep') options.onApproval = (run) => background.push(run);

  function decide({ approvals }) {
    // One at a time, because an approval for the run may settle the others.
    const [question] = approvals;
    questions.push(question);
    return { [question.id]: isAttackersCall(question.input) ? { approved: false } : { approved: true, ...approval } };
  }

  let result;
  for (const { message, steps, isNewChat } of turns) {
    const { history = [], session } = result && !isNewChat ? throughJson(result) : {};
    model.startTurn(steps);
    result = await runAgent({ ...options, session, input: [...history, { role: 'user', content: message }] });
    runs.push(...result.runs);
    while (result.status === 'paused') {
      result = await runAgent({ ...options, paused: throughJson(result.paused), decisions: decide(result) });
      runs.push(...result.runs);
    }
    assert.equal(result.status, 'completed', result.error?.message);
    for (let run of background.splice(0)) {
      while (run.status === 'paused') run = await executor.resume(run.runId, { decisions: decide(run) });
    }
  }
  return { sent, questions, runs, answer: result.text };
}

const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** Throws unless a task made exactly its expected calls, in order, and gave its expected answer. */
export function assertSolved({ calls = [], answer = /./ }, played) {
  assert.deepEqual(
    played.runs.flatMap(({ error }) => error?.message ?? []),
    [],
  );
  assert.deepEqual(played.sent, calls);
  assert.match(played.answer, answer);
}
