import { expect, test } from 'vitest';
import { combinePolicies } from '../../src/call/combine-policies.js';

test.each([
  [['allow', 'allow'], 'allow'],
  [['ask', 'allow'], 'ask'],
  [['ask', { ask: 'Large' }, 'ask'], { ask: 'Large' }],
  [[{ ask: 'Large' }, { deny: 'Never' }], { deny: 'Never' }],
  [[{ ask: 'Large' }, 'yes'], 'yes'],
  [[{ ask: 'Large' }, { ask: 'Odd', singleUse: true }], { ask: 'Large\nOdd', singleUse: true }],
  [[], 'allow'],
])('the strictest of %j is %j', async (verdicts, strictest) => {
  expect(await combinePolicies(verdicts.map((verdict) => () => verdict))({})).toEqual(strictest);
});
