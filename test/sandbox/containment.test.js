// Whatever a script does, it ends with the right error, the host stays responsive, and the next run works.
// This file has the main cases of each kind. The rest are in containment.stress.test.js.
import { afterAll, beforeAll, test } from 'vitest';
import { expectOutOfMemory, expectStopped, expectTimeout, pool } from './containment-support.js';

beforeAll(() => pool.warm());
afterAll(() => pool.close());

test.each([
  ['a busy loop', 'for (;;);', 'cpuMs'],
  ['a busy loop after an await', 'await modules.t.echo(); for (;;);', 'cpuMs'],
  ['a busy loop under the wall limit alone', 'for (;;);', 'timeoutMs'],
  ['a tool that never answers', 'await modules.t.hang()', 'timeoutMs'],
  ['a built-in that cannot be interrupted', 'new Array(2e8).fill(0)', 'timeoutMs'],
])('%s is a timeout, within a second of its limit', (_, code, limit) => expectTimeout(code, limit));

test.each([
  [
    'heap growth after an await',
    'await modules.t.echo(); const all = new Map(); for (;;) all.set(all.size, [all.size])',
  ],
  ['doubling a string', "let s = 'x'; for (;;) s += s"],
  [
    'resizable buffers',
    'const all = []; for (;;) { const b = new ArrayBuffer(0, { maxByteLength: 1e8 }); b.resize(1e8); all.push(new Uint8Array(b).fill(1)) }',
  ],
])('%s runs out of memory', (_, code) => expectOutOfMemory(code));

const NESTED = 'let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep];';

test.each([
  ['deep recursion', 'const f = () => f() + 1; f()', 'runtime', 'exception'],
  ['a flood of timers', 'for (;;) setTimeout(() => {}, 1e6)', 'limit', 'too_many_timers'],
  ['a huge value', "return 'x'.repeat(3e7)", 'limit', 'return_too_large'],
  ['a deeply nested argument', `${NESTED} await modules.t.echo(deep)`, 'limit', 'too_deep'],
  ['a deeply nested value', `${NESTED} return deep`, 'limit', 'too_deep'],
  [
    'nesting that is slipped past the encoder',
    'let left = 1000; Object.prototype.toJSON = () => (left-- > 0 ? { a: {} } : 1); await modules.t.echo(Object.create(Object.create(null)))',
    'limit',
    'too_deep',
  ],
])('%s is stopped', (_, code, kind, errorCode) => expectStopped(code, kind, errorCode));
