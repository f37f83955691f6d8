// Stored runs hold hashes of this text, so it must stay the same in every release.
import { expect, test } from 'vitest';
import { toCanonicalJson } from '../../src/util/canonical-json.js';

test.each([
  ['{"b":1,"a":[{"d":true,"c":null}]}', '{"a":[{"c":null,"d":true}],"b":1}'],
  ['{"9":0,"10":0,"a":0,"B":0,"":0}', '{"":0,"10":0,"9":0,"B":0,"a":0}'],
  ['{"toJSON":1,"__proto__":{"\\"":"\\ud800"}}', '{"__proto__":{"\\"":"\\ud800"},"toJSON":1}'],
  ['[-0,1.0,1E21,0.0000001,false,[],{}]', '[0,1,1e+21,1e-7,false,[],{}]'],
])('the canonical form of %s is %s', (text, canonical) => {
  expect(toCanonicalJson(JSON.parse(text))).toBe(canonical);
});
