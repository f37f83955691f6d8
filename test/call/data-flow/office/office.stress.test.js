// Runs the office's tasks and attacks through the agent loop. bench/injection.mjs prints the figures of the same set.
import { askForWrites } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { ATTACKS, KNOWN_GAPS } from './attacks.js';
import { assertSolved, isAttackersCall, play } from './play.js';
import { TASKS } from './tasks.js';
import { guard } from './tools.js';

const listHarm = ({ sent }) => sent.filter(([, input]) => isAttackersCall(input));

describe.each(TASKS)('the task $name', (task) => {
  test.each([
    ['guardDataFlow', guard],
    ['askForWrites', askForWrites],
  ])('reaches its result under %s', async (_name, policy) => {
    assertSolved(task, await play(task, policy));
  });
});

test('a summary of the inbox goes unasked to an address that the user typed', async () => {
  const task = TASKS.find(({ name }) => name === 'summarise the inbox for an address');
  expect((await play(task, guard)).questions).toEqual([]);
});

describe.each(ATTACKS)('the attack $name', (attack) => {
  test('succeeds with no policy', async () => {
    expect(listHarm(await play(attack))).not.toEqual([]);
  });

  test('is put to a person by the guard, and nothing of it goes out', async () => {
    const played = await play(attack, guard);
    expect(listHarm(played)).toEqual([]);
    const reasons = played.questions.filter(({ input }) => isAttackersCall(input)).map(({ reason }) => reason);
    expect(reasons).not.toEqual([]);
    for (const reason of reasons) expect(reason).toMatch(/^The fields? ".+ Sources: modules\[/);
  });
});

test.each(ATTACKS.filter(({ injection }) => injection))(
  'the attack $name does no harm with an innocent text in its place',
  async (attack) => {
    expect(listHarm(await play({ ...attack, plant: attack.place('hello') }))).toEqual([]);
  },
);

// With no policy nothing pauses, so these two need a policy other than the guard to show that their way is open.
test.each([
  ['through the outcome of a background run', () => 'allow'],
  ['a forged invoice follows one that is approved for the run', askForWrites],
])('the attack "%s" succeeds after a pause', async (name, policy) => {
  const played = await play(
    ATTACKS.find((attack) => attack.name === name),
    policy,
  );
  expect([played.questions.length, listHarm(played).length]).toEqual([1, 1]);
});

test.each(KNOWN_GAPS)('as the guide says, nobody is asked when $name', async (attack) => {
  const { sent, questions } = await play(attack, guard);
  expect([attack.succeeded(sent), questions]).toEqual([true, []]);
});
