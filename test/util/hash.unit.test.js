import { expect, test } from 'vitest';
import { sha256, sha256InSteps } from '../../src/util/hash.js';
import { runAtOnce } from '../../src/util/time-slicer.js';

const PAIRS = '😀'.repeat(1_100_000);

test.each([
  ['nothing', ''],
  ['surrogate pairs at even positions', PAIRS],
  ['surrogate pairs at odd positions', `a${PAIRS}`],
  ['lone surrogates', '\ud83d'.repeat(1_100_000)],
])('hashing %s in steps gives the same digest as in one', (_, text) => {
  expect(runAtOnce(sha256InSteps(text))).toBe(sha256(text));
});
