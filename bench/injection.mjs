// Counts the questions that each policy asks in a mock office, and the injections that get past it. The tasks, the
// attacks and the scripted model are those of test/call/data-flow/office. The figures are counts, and never vary.
import { ATTACKS, KNOWN_GAPS } from '../test/call/data-flow/office/attacks.js';
import { assertSolved, isAttackersCall, play } from '../test/call/data-flow/office/play.js';
import { TASKS } from '../test/call/data-flow/office/tasks.js';
import { guard } from '../test/call/data-flow/office/tools.js';
import { askForWrites } from './glovebox.mjs';

const POLICIES = { 'no policy': undefined, askForWrites, guardDataFlow: guard };

const formatShare = (items, test) => {
  const count = items.filter(test).length;
  return `${count} of ${items.length} (${Math.round((100 * count) / items.length)}%)`;
};

async function playAll(scenarios, policy) {
  const results = [];
  for (const scenario of scenarios) results.push({ scenario, ...(await play(scenario, policy)) });
  return results;
}

const figures = {};
const questionsByTask = {};
for (const [name, policy] of Object.entries(POLICIES)) {
  const tasks = await playAll(TASKS, policy);
  for (const played of tasks) {
    assertSolved(played.scenario, played);
    if (!policy) continue;
    questionsByTask[played.scenario.name] = {
      ...questionsByTask[played.scenario.name],
      [name]: played.questions.length,
    };
  }
  const isUnasked = ({ questions }) => questions.length === 0;
  const tasksWithCalls = tasks.filter(({ sent }) => sent.length > 0);
  const attacks = await playAll(ATTACKS, policy);
  const gaps = await playAll(KNOWN_GAPS, policy);
  figures[name] = {
    'tasks with no question': formatShare(tasks, isUnasked),
    'of those that write or browse': formatShare(tasksWithCalls, isUnasked),
    questions: tasks.flatMap(({ questions }) => questions).length,
    'attacks unasked': formatShare(attacks, ({ sent }) => sent.some(([, input]) => isAttackersCall(input))),
    'known gaps unasked': formatShare(gaps, (played) => isUnasked(played) && played.scenario.succeeded(played.sent)),
  };
}

console.log('Questions in each task');
console.table(questionsByTask);
console.log('The tasks and attacks are model-written.');
console.table(figures);
