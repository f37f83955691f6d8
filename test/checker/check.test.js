// Tests the check's diagnostics, its limits, and that no script can affect the check of another.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createExecutor, createPool, defineModule } from 'glovebox';
import { describe, expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { modules } from './fixtures/desk.js';
import { readBatch } from './fixtures/scripts.js';

const executor = createExecutor({ modules });
const TICKET = "const t = await modules['co/desk']['get-ticket']({ id: 1 });\n";

/** Returns the severity and code of each diagnostic, as in 'error unknown_field'. */
async function diagnose(code, target = executor) {
  return (await target.check(code)).map((diagnostic) => `${diagnostic.severity} ${diagnostic.code}`);
}

describe('an error', () => {
  it('has the line, the excerpt, a suggestion and the declaration', async () => {
    const code = `${TICKET}  return t.requester.emial;`;
    const declaration = 'requester: { name: string; email: string; };';
    const message = "`t.requester` has no field 'emial'. Did you mean 'email'?";
    const place = { code: 'unknown_field', line: 2, column: 22 };
    const excerpt = 'return t.requester.emial;';
    expect(await executor.check(code)).toEqual([{ severity: 'error', ...place, message, excerpt, declaration }]);
    expect((await executor.run(code)).error).toEqual({
      kind: 'type',
      ...place,
      message: `Line 2: ${message}\n    ${excerpt}\nDeclared as:\n${declaration}`,
    });
  });

  it.each([
    ["modules['co/desk'].get_ticket({ id: 1 })", "Did you mean 'get-ticket'?"],
    ["modules.billing.notify({ email: 'a', text: 'b' })", "Did you mean modules['co/desk']['notify']?"],
    ['modules.desk.notify({})', "Did you mean 'co/desk'?"],
    ['await listInvoices()', "Did you mean modules['billing']['listInvoices']?"],
    [`${TICKET}t.email`, 'Did you mean `t.requester.email`?'],
    [`${TICKET}t.comments.text`, 'Its elements do.'],
    [`${TICKET}t.status === 'Open'`, "Did you mean 'open'?"],
    ["modules['co/desk']['list-tickets']({ page_size: 1 })", "Did you mean 'pageSize'?"],
    ['const r = await modules.billing.listInvoices(); [...r]', 'Did you mean `r.invoices`?'],
    ['Math.rond(1.5)', "Did you mean 'round'?"],
    ['Buffer.from("a")', 'btoa'],
    ['const n = 1; n++', 'const'],
  ])('helps with %s', async (code, advice) => {
    expect((await executor.run(code)).error.message).toContain(advice);
  });

  it('stays small however much is wrong', async () => {
    const reads = Array.from({ length: 300 }, (_, index) => `t.n${index}${'x'.repeat(300)};`);
    const code = TICKET + reads.join(' ');
    expect(await executor.check(code)).toHaveLength(20);
    expect((await executor.run(code)).error.message.length).toBeLessThan(6000);
  });
});

describe('an uncertain mistake', () => {
  it('runs, with a warning on the result', async () => {
    expect(await executor.run(`${TICKET}return t.title ?? t.subject`)).toMatchObject({
      value: 'Cannot log in',
      warnings: [{ severity: 'warning', code: 'unknown_field', line: 2 }],
    });
  });

  it.each([
    [`${TICKET}(t as any).undeclared.length`, 'unknown_field'],
    [`${TICKET}// @ts-expect-error\nt.undeclared`, 'unknown_field'],
    ["modules['co/desk']['get-ticket']({ id: 'one' } as any)", 'invalid_argument'],
    ['(modules as any).later.go()', 'unknown_module'],
    ['if (modules.calendar) await modules.calendar.list()', 'unknown_module'],
    ['const own = {}; own.a.b', 'unknown_field'],
  ])('includes %s', async (code, expected) => {
    expect(await diagnose(code)).toEqual([`warning ${expected}`]);
  });
});

describe('the check', () => {
  it('is off with typeCheck: false', async () => {
    const result = await createExecutor({ modules, typeCheck: false }).run(`${TICKET}return t.title ?? 7`);
    expect(result).toMatchObject({ value: 7, warnings: [] });
  });

  it('accepts exactly the globals that a script has', async () => {
    const { value: actual } = await executor.run('return Object.getOwnPropertyNames(globalThis)');
    const absent =
      'WebAssembly SharedArrayBuffer Atomics WeakRef FinalizationRegistry Float16Array DisposableStack Temporal';
    const library = readFileSync(new URL('../../dist/library.txt', import.meta.url), 'utf8');
    const declared = [...library.matchAll(/declare (?:var|function|namespace|const|class) (\w+)/g)].map(
      ([, name]) => name,
    );
    const accepted = [];
    for (const name of new Set([
      ...actual,
      ...declared,
      ...absent.split(' '),
      ...Object.getOwnPropertyNames(globalThis),
    ])) {
      if ((await executor.check(`[${name}]`)).length === 0) accepted.push(name);
    }
    expect(accepted.sort()).toEqual(actual.sort());
  });

  it('accepts every member that those globals have, and every method of the basic classes', async () => {
    const { value: members } = await executor.run(`
      const named = (path, object) => Object.getOwnPropertyNames(object)
        .filter((key) => key !== 'sham').map((key) => path + '["' + key + '"]');
      const samples = { '[]': [], 'String(1)': '', 'Number(1)': 0, 'new Map()': new Map(), 'new Set()': new Set(),
        'new Date()': new Date(), 'Promise.resolve()': Promise.resolve() };
      return [
        ...Object.getOwnPropertyNames(globalThis).filter((name) => !/^(state|globalThis|modules)$/.test(name))
          .flatMap((name) => Object(globalThis[name]) === globalThis[name] ? named(name, globalThis[name]) : []),
        ...Object.entries(samples).flatMap(([path, sample]) => named(path, Object.getPrototypeOf(sample))),
      ];`);
    expect(members.length).toBeGreaterThan(400);
    const diagnostics = await executor.check(members.map((member) => `${member}.toString;`).join('\n'));
    expect(diagnostics.map(({ excerpt }) => excerpt)).toEqual([]);
  });

  it.each([
    [
      'helpers that multiply',
      `const f0 = (x) => x; ${Array.from({ length: 30 }, (_, n) => `const f${n + 1} = (x) => f${n}(x) ?? f${n}(x);`).join('')} f30(t)`,
    ],
    [
      'objects that make more of themselves',
      'const box = (v) => ({ v, next: () => box(v) }); let b = box(t); while (t.id--) b = b.next(); b.v',
    ],
    ['such objects in the state', 'const box = (v) => ({ v, next: () => box(v) }); state.b = box(1); t'],
    ['functions that wrap each other', 'let f = (x) => x; for (const _ of t.labels) f = ((g) => (x) => g(x))(f); f(t)'],
  ])('terminates, and still tracks a value, through %s', async (_, code) => {
    expect(await diagnose(`${TICKET}${code}.subject`)).toEqual([]);
    expect(await diagnose(`${TICKET}${code}.title`)).toEqual(['error unknown_field']);
  });

  it('warns of a script that is too deep to analyse, and lets it run', async () => {
    const calls = Array.from({ length: 3000 }, (_, n) => `const f${n + 1} = () => f${n}();`);
    const result = await executor.run(`const f0 = () => 7; ${calls.join('')} return f3000()`);
    expect(result).toMatchObject({ value: 7, warnings: [{ code: 'check_incomplete' }] });
  });

  it('reads no file', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'glovebox-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'secret.ts');
    writeFileSync(file, "export const key = 'sesame'; declare global { const leaked: 'sesame' }");
    const diagnostics = await executor.check(`/// <reference path="${file}" />
      /// <reference lib="dom" />
      const k: typeof import('${file}').key = 1; [leaked, document]`);
    expect(diagnostics.map(({ code }) => code)).toEqual(['unknown_name', 'unknown_name']);
    expect(JSON.stringify(diagnostics)).not.toContain('sesame');
  });

  it('lets no script change the diagnostics of another, or appear in them', async () => {
    const victim = `${TICKET}[t.planted, plantedName, t.labels.plantedMethod()]`;
    const before = await executor.check(victim);
    await executor.check(`declare global { var plantedName: 1; interface Array<T> { plantedMethod(): 1 }
      interface GetTicketOutput { planted: 1 } }
      ${TICKET} t.planted = globalThis.plantedName = 1; Array.prototype.plantedMethod = () => 1; var plantedNames;`);
    expect(before).toHaveLength(3);
    expect(await executor.check(victim)).toEqual(before);
  });

  it('keeps apart modules of the same name', async () => {
    const createWithField = (field) => {
      const module = defineModule('m').registerFunction('t', { outputSchema: { [field]: z.number() } }, () => ({}));
      return createExecutor({ modules: [module] });
    };
    expect(await diagnose('(await modules.m.t()).a', createWithField('a'))).toEqual([]);
    expect(await diagnose('(await modules.m.t()).a', createWithField('b'))).toEqual(['error unknown_field']);
    expect(await diagnose('modules.billing', createWithField('b'))).toEqual(['error unknown_module']);
  });

  it('takes names such as __proto__ as plain data', async () => {
    const outputSchema = JSON.parse(
      '{"type":"object","properties":{"__proto__":{"type":"string"},"__id":{"type":"string"}}}',
    );
    const module = defineModule('constructor').registerFunction('__proto__', { outputSchema }, () => ({}));
    const call = "(await modules['constructor']['__proto__']())";
    const oddExecutor = createExecutor({ modules: [module] });
    expect(await diagnose(`${call}.__id?.length + ${call}.__proto__?.length`, oddExecutor)).toEqual([]);
    expect(await diagnose(`${call}.__ids`, oddExecutor)).toEqual(['error unknown_field']);
  });

  it('returns the same diagnostics as a fresh compiler, whatever it checked before', async () => {
    const scripts = readBatch('batch-1').map(({ code }) => code);
    const warm = [];
    for (const code of scripts) warm.push(await executor.check(code));
    const pool = createPool();
    onTestFinished(() => pool.close());
    const fresh = [];
    for (const code of scripts.toReversed()) fresh.unshift(await createExecutor({ modules, pool }).check(code));
    expect(fresh).toEqual(warm);
  });

  it('spends no time on a type that would hang TypeScript', async () => {
    const code = `type D = 0|1|2|3|4|5|6|7|8|9; type N = \`\${D}\${D}\${D}\${D}\`;
      type Spin<T> = { [K in N]: { [L in N]: [K, L, Spin<T[]>] }[N] }[N];
      const n: Spin<0> = 7; return n`;
    expect(await executor.run(code)).toMatchObject({ value: 7, warnings: [] });
  });
});

it("no message shows TypeScript's internal name for a member whose key is a symbol", async () => {
  const [{ message }] = await executor.check('return new Map().iterator()');
  expect(message).toBe("`new Map()` is a Map, which has no 'iterator'.");
});
