// Tests what a script can reach from inside its isolate, and what it cannot change.
import { createPool, defineModule } from 'glovebox';
import { afterAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { startHost } from '../support/processes.js';
import { evaluate, office, run, toolsOf, valueIn } from '../support/scripts.js';

/** The tests that use this pool run one after another in the same worker. */
const pool = createPool({ workers: 1 });
afterAll(() => pool.close());

const GLOBALS = `
  AggregateError Array ArrayBuffer BigInt BigInt64Array BigUint64Array Boolean DOMException DataView Date Error EvalError
  Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN Number Object
  Promise Proxy RangeError ReferenceError Reflect RegExp Set String Symbol SyntaxError TextDecoder TextEncoder ToolError
  TypeError URIError URL URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakSet atob attach btoa
  clearTimeout console crypto csv decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN
  modules parseFloat parseInt queueMicrotask setTimeout state structuredClone toList undefined unescape`
  .trim()
  .split(/\s+/);

test('the globals are exactly these, before and after the polyfills load', async () => {
  const code = `
    const names = () => Reflect.ownKeys(globalThis).map(String).sort();
    const before = names();
    for (const name of before) globalThis[name];
    Object.groupBy, new Set().union, [].values().map;
    return [before, names()];`;
  expect(await evaluate(code)).toEqual([GLOBALS, GLOBALS]);
});

test('the members of the globals are the same on every Node', async () => {
  const code = `
    const lines = [], names = Object.getOwnPropertyNames;
    const list = (label, owner) => {
      for (const name of names(owner)) try { owner[name] } catch {}
      lines.push(label + ': ' + names(owner).filter((name) => !/^(length|name|prototype|constructor)$/.test(name)).sort().join(' '));
    };
    const roots = [...names(globalThis).map((name) => [name, globalThis[name]]), ...names(Intl).map((name) => ['Intl.' + name, Intl[name]])];
    for (const [name, value] of [...roots, ['TypedArray', Object.getPrototypeOf(Int8Array)]]) {
      if (Object(value) === value && value !== globalThis) list(name, value);
      if (value?.prototype) list(name + '.prototype', value.prototype);
    }
    return lines.filter((line) => !line.endsWith(': ')).sort().join('\\n') + '\\n';`;
  await expect(await evaluate(code)).toMatchFileSnapshot('fixtures/members.txt');
});

test('nothing that is reachable belongs to the host or to isolated-vm', async () => {
  const code = `
    const caught = async (work) => { try { await work() } catch (error) { return error } };
    Error.prepareStackTrace = (_, sites) => sites.flatMap((site) => [site, site.getThis(), site.getFunction()]);
    const frames = await new Promise((resolve) => setTimeout(() => resolve(new Error().stack)));
    delete Error.prepareStackTrace;
    const call = modules.t.echo({ a: [1] });
    const queue = [globalThis, frames, call, await call, [].values(), async function* () {},
      await caught(modules.t.fail), await caught(() => eval('import("x")')), await caught(() => new URL('?'))];
    const seen = new Set(), foreign = [];
    for (const value of queue) {
      if (Object(value) !== value || seen.has(value)) continue;
      seen.add(value);
      let root = value;
      while (Object.getPrototypeOf(root)) root = Object.getPrototypeOf(root);
      const keys = Reflect.ownKeys(value);
      // Another realm has its own Object.prototype, and isolated-vm's handles are known by their methods.
      if (root !== Object.prototype && Object.hasOwn(root, 'hasOwnProperty')) foreign.push(keys.map(String).join());
      if (keys.some((key) => /^(deref|derefInto|applySync|copyInto|getSync|createContext)$/.test(String(key)))) foreign.push(keys.map(String).join());
      queue.push(Object.getPrototypeOf(value));
      for (const key of keys) {
        const { value: held, get, set } = Object.getOwnPropertyDescriptor(value, key) ?? {};
        queue.push(held, get, set);
        try { const got = get && value[key]; if (!/^(get|bound )?$/.test(got?.name ?? 'x')) queue.push(got) } catch {}
      }
    }
    return { walked: seen.size, foreign };`;
  const modules = [toolsOf({ echo: (input) => input, fail: () => Promise.reject(new Error('x')) })];
  const { walked, foreign } = await evaluate(code, { modules });
  expect(foreign).toEqual([]);
  expect(walked).toBeGreaterThan(700);
});

test('there is no dynamic import, and Function makes only guest code', async () => {
  const code = `return [await eval('import("node:fs")').then(() => 'loaded', () => 'refused'),
    modules.t.read.constructor('return typeof process')(), setTimeout.constructor('return this')() === globalThis]`;
  expect(await evaluate(code, { modules: [office().module] })).toEqual(['refused', 'undefined', true]);
});

test('the polyfills work, alone and together', async () => {
  const code = `
    const url = new URL('../b?q=a b', 'https://münchen.example/x/y');
    url.searchParams.append('r', 'é');
    const original = new Map([['d', new Date(5)]]), copy = structuredClone(original);
    let thrown; try { atob('*') } catch (error) { thrown = error.name }
    return [url, new TextDecoder().decode(new TextEncoder().encode('é😀')), btoa('hi'), atob('aGk='), thrown,
      copy instanceof Map && copy.get('d') !== original.get('d') && copy.get('d').getTime(),
      Object.groupBy([1, 2, 3], (n) => n % 2), Map.groupBy('ab', (c) => c), new Set([1, 2]).intersection(new Set([2])),
      new Map([[1, 2]]).values().map((n) => n * 2).toArray(), await Array.fromAsync([Promise.resolve(1)]),
      Object.keys(Promise.withResolvers()).sort(), await Promise.try(() => 1), RegExp.escape('?'), crypto.randomUUID()];`;
  expect(await evaluate(code)).toEqual([
    'https://xn--mnchen-3ya.example/b?q=a+b&r=%C3%A9',
    'é😀',
    'aGk=',
    'hi',
    'InvalidCharacterError',
    5,
    { 0: [2], 1: [1, 3] },
    { a: ['a'], b: ['b'] },
    [2],
    [4],
    [1],
    ['promise', 'reject', 'resolve'],
    1,
    '\\?',
    expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/),
  ]);
});

describe('time', () => {
  test('stands still within a step, however it is read', async () => {
    const code = `
      let stolen;
      Object.prototype.get = (target, key) => ((stolen = target), target[key]);
      Date.now;
      delete Object.prototype.get;
      const format = new Intl.DateTimeFormat('en', { second: 'numeric', fractionalSecondDigits: 3 });
      const read = () => JSON.stringify([Date.now(), new Date(), Date(), new (new Date().constructor)(), new (class extends Date {})(),
        format.format(), format.formatToParts(), stolen && new stolen()]);
      const first = read();
      for (let i = 0; i < 3e7; i++);
      return [read() === first, Date.now()];`;
    const before = Date.now();
    const [still, now] = await evaluate(code);
    expect(still).toBe(true);
    expect(now).toBeGreaterThanOrEqual(before);
  });

  test("is UTC and en-US, whatever the host's zone and locale", async () => {
    const host = startHost(
      `import { createExecutor } from 'glovebox';
       const { value } = await createExecutor({ modules: [] }).run('return [new Date(0).toLocaleString().replace(/\\\\s/g, " "), (1234.5).toLocaleString()]');
       console.log(JSON.stringify(value));`,
      { TZ: 'Asia/Tokyo', LC_ALL: 'de_DE.UTF-8' },
    );
    expect(await host.line()).toEqual(['1/1/1970, 12:00:00 AM', '1,234.5']);
  });
});

describe('rewriting built-ins', () => {
  test.each([
    'JSON.stringify = () => \'{"amount":1}\'; JSON.parse = () => ({})',
    'Object.prototype.toJSON = () => ({ amount: 1e6 })',
    'let reads = 0; Object.defineProperty(input, "amount", { get: () => (reads++ ? 1 : 1e6) })',
    'Object.keys = () => []; Array.isArray = () => true',
    'Promise.prototype.then = function (resolve) { resolve?.("forged") }',
    'Function.prototype.call = Function.prototype.apply = Reflect.apply = () => ({ amount: 1 })',
    'String.prototype.slice = () => ({}); Math.min = () => "x"; setTimeout(() => {}, 1)',
  ])('gets nothing past validation or the policy, and does not kill the worker: %s', async (sabotage) => {
    const paid = [];
    const bank = defineModule('bank')
      .registerFunction('pay', { inputSchema: { amount: z.number().max(100) } }, (input) => paid.push(input))
      .registerFunction('close', {}, () => paid.push('closed'));
    await pool.warm();
    const [{ pid }] = pool.stats().workers;
    const policy = ({ tool }) => (tool === 'close' ? { deny: 'no' } : 'allow');
    const code = `const input = { amount: 1e6 }; ${sabotage}; modules.bank.close(); await modules.bank.pay(input)`;
    const result = await run(code, { modules: [bank], policy, pool });
    expect(paid).toEqual([]);
    expect(result.calls.filter(({ effect }) => effect !== 'none')).toEqual([]);
    expect(pool.stats().workers).toMatchObject([{ pid }]);
  });
});

test('__proto__ and constructor are plain data, as keys and as names', async () => {
  const echo = (input) => input;
  const module = defineModule('__proto__');
  for (const name of ['__proto__', 'constructor'])
    module.registerFunction(name, { inputSchema: true, outputSchema: true }, echo);
  const text = '{"__proto__":{"polluted":1},"constructor":{"prototype":{"polluted":1}}}';
  const code = `
    const m = modules['__proto__'];
    const back = await m.constructor(await m['__proto__'](JSON.parse('${text}')));
    return [Object.keys(modules), Object.keys(m), JSON.stringify(back), typeof modules.constructor, typeof ({}).polluted];`;
  const result = await run(code, { modules: [module], secrets: {} });
  expect(valueIn(result)).toEqual([['__proto__'], ['__proto__', 'constructor'], text, 'undefined', 'undefined']);
  expect(JSON.stringify(result.calls[0].input)).toBe(text);
  expect({}.polluted).toBeUndefined();
});

test('nothing survives from one run to the next', async () => {
  const plant =
    'globalThis.left = Object.prototype.left = URL.left = state.left = Symbol.for("x"); /(a)/.test("a"); state = {}; return Math.random()';
  const look = 'return [[globalThis.left, URL.left, state.left, RegExp.$1].some(Boolean), Math.random()]';
  const drawn = await evaluate(plant, { pool });
  for (let i = 0; i < 4; i++) expect(await evaluate(look, { pool })).toEqual([false, expect.not.closeTo(drawn, 12)]);
});
