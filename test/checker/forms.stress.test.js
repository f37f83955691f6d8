// Tests the forms in which a script may arrive, the positions of its errors, and what is refused before the check.
import fc from 'fast-check';
import { createExecutor } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { modules } from './fixtures/desk.js';

const checked = createExecutor({ modules });
const unchecked = createExecutor({ modules, typeCheck: false });

async function getOutcome(code, executor = checked) {
  const result = await executor.run(code);
  return result.status === 'ok' ? result.value : result.error;
}

/** Each form builds a script that evaluates `body` once and returns its value. */
const FORMS = [
  (body) => `return ${body}`,
  (body) => `const n: number = ${body}; n`,
  (body) => `await (${body}) // a comment`,
  (body) => `async () => ${body}`,
  (body) => `async function () { return ${body} }`,
  (body) => `(async () => ${body})()`,
  (body) => `export default async () => ${body}`,
  (body) => `export default ${body}`,
  (body) => `export default async function <T>() { return ${body} }`,
  (body) => `export default async function run() { return ${body} }\nrun()`,
  (body) => `const run = () => ${body}\nexport default run`,
  (body) => `function run() { return ${body} }\nexport { run as default }`,
  (body) => `async function main() { return ${body} }`,
  (body) => `async function main() { return ${body} }\nmain()`,
  (body) => `main();\nasync function main() { return ${body} }`,
  (body) => `export const main = async () => ${body}\nconsole.log('starting')`,
  (body) => `async function main() { return ${body} }\nmain().catch(console.error);`,
  (body) => `const part = () => ${body}\nasync function report() { return part() }`,
  (body) => `const go = async () => ${body}; go`,
  (body) => `#!/usr/bin/env node\nimport type { T } from 'x'\nimport { type U } from 'y'\nreturn ${body}\nexport {}`,
];

const FENCES = [
  (code) => code,
  (code) => `\`\`\`ts\n${code}\n\`\`\``,
  (code) => `\n  \`\`\`\`javascript \n${code}\n\`\`\`\`\`\n\n`,
  (code) => `~~~\n${code}\n~~~`,
];

describe('a script as a model sends it', () => {
  it.each(FORMS.map((form) => form('7')))('returns 7: %s', async (code) => {
    expect(await getOutcome(code)).toBe(7);
    expect(await getOutcome(`\uFEFF\`\`\`ts\n${code}\n\`\`\``.replaceAll('\n', '\r\n'), unchecked)).toBe(7);
  });

  it('runs once, and fails at the place that was submitted, in any form, fence and line ending', async () => {
    const filler = fc.constantFrom('', ' ', '\n', '\t', '/* é😀 ``` */', '// return 1\n', '/* import x\n*/');
    const script = fc.record({
      form: fc.constantFrom(...FORMS),
      addFence: fc.constantFrom(...FENCES),
      gap: fc.array(filler, { maxLength: 4 }).map((parts) => parts.join('')),
      newline: fc.constantFrom('\n', '\r\n', '\r'),
      byteOrderMark: fc.constantFrom('', '\uFEFF'),
    });
    const property = fc.asyncProperty(script, fc.string({ unit: 'binary' }), async (parts, text) => {
      const { form, addFence, gap, newline, byteOrderMark } = parts;
      const write = (last) =>
        byteOrderMark + addFence(form(`(console.info('ran'),${gap}${last})`)).replaceAll('\n', newline);
      const { value, logs } = await checked.run(write(JSON.stringify(text)));
      expect(value).toBe(text);
      expect(logs.filter(({ message }) => message === 'ran')).toHaveLength(1);

      const broken = write('nowhere');
      const lines = broken.slice(0, broken.indexOf('nowhere')).split(newline);
      const place = { line: lines.length, column: lines.at(-1).length + 1 };
      expect(await getOutcome(broken)).toMatchObject({ kind: 'type', ...place });
      if (broken.includes('.catch(')) return;
      expect(await getOutcome(broken, unchecked)).toMatchObject({ kind: 'runtime', line: place.line });
    });
    await fc.assert(property, { seed: 1, numRuns: 80 });
  });

  it.each([
    ['const f = (x) => x, T = 1; return f<T>(7)', 7],
    ['class A { n = 7 } const T = 1; return new A<T>(0).n', 7],
    ['const f = (x) => x; const T = 1; class B extends (f<T>(Array)) {} return B.of(7)', [7]],
    ['let n = 0; { using r = { [Symbol.dispose]() { n = 7 } } } return n', 7],
    ['const a = 1, b = 7, c = 2; return a < b && b > (c)', true],
  ])('is read as TypeScript even where it is also JavaScript: %s', async (code, value) => {
    expect(await getOutcome(code, unchecked)).toEqual(value);
  });

  it.each([
    ['\nconst empty = null;\n  return empty.field', { kind: 'runtime', line: 3 }],
    ['let a;\nlet a;', { kind: 'syntax', line: 2, column: 5 }],
    ['function f() {\n  await 1 }\nf()', { kind: 'syntax', line: 2 }],
    ['\nwith (Math) max(1)', { kind: 'syntax', line: 2 }],
    ['\nif (Math.abs(1) = 2) return 1', { kind: 'syntax', line: 2 }],
    ['\n(Math.abs(1))++', { kind: 'syntax', line: 2 }],
    ['\nfor (Math.abs(1) of []);', { kind: 'syntax', line: 2 }],
    ['\nundeclared = 1', { kind: 'runtime', line: 2 }],
  ])('fails in the same way with and without a type in it: %s', async (code, error) => {
    expect(await getOutcome(code, unchecked)).toMatchObject(error);
    expect(await getOutcome(`${code}\n;0 as number`, unchecked)).toMatchObject(error);
  });

  it('is checked to the end, with positions inside it, whatever its text', async () => {
    const tokens =
      `( ) { } [ ] => = ; , . ... \` \${ ' / * < > ? : @ # \\ \n \`\`\` a 1 modules async await function class
      export default import return const enum namespace declare type as of for yield this super new`.split(' ');
    const text = fc.array(fc.constantFrom(...tokens), { maxLength: 10 }).map((parts) => parts.join(' '));
    const property = fc.asyncProperty(text, async (code) => {
      for (const diagnostic of await checked.check(code)) {
        expect(diagnostic.code).not.toBe('check_incomplete');
        expect(diagnostic.line).toBeLessThanOrEqual(code.split('\n').length);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('has the exact position in its error when it throws', async () => {
    const code = '\uFEFF```ts\r\nconst a: string[] = [];\r\n  const é = 1; a[0].length\r\n```';
    expect(await getOutcome(code)).toMatchObject({ kind: 'runtime', line: 3, column: 21 });
  });

  it('cannot move its positions with a source map of its own', async () => {
    const map = btoa(JSON.stringify({ version: 3, sources: ['a'], mappings: ';AAoBA;AACA;AACA' }));
    const code = `state.a.b;\nreturn 1\n//# sourceMappingURL=data:application/json;base64,${map}`;
    expect(await getOutcome(code)).toMatchObject({ kind: 'runtime', line: 1 });
  });

  it('is strict, and may declare any name', async () => {
    expect(await getOutcome('return (function () { return this === undefined })()')).toBe(true);
    const code =
      'const state = 1, modules = 2, name = 3, entry = 4; export default () => state + modules + name + entry';
    expect(await getOutcome(code)).toBe(10);
  });

  it('may use syntax that Node 20 lacks', async () => {
    const code = 'const keep = (m) => m; class A { @keep go() { return 7 } accessor x = 1 } return new A().go()';
    expect(await getOutcome(code)).toBe(7);
  });

  it('returns nothing when it ends in an assignment, and leaves an unused function uncalled', async () => {
    expect(await checked.run('state = { rows: [1] }')).toMatchObject({ value: undefined, state: { rows: [1] } });
    const code = `const agents = await modules['co/desk']['list-agents']();
      async function spare() { await modules['co/desk'].notify({ email: 'a', text: 'b' }) }`;
    expect((await checked.run(code)).calls.map(({ tool }) => tool)).toEqual(['list-agents']);
  });

  it.each([
    ['const a = 1;\nreturn (a', 2],
    ['let é = 1;\nlet é = 2', 2],
    ['\n/(/.test("a")', 2],
    ['return 1 }); (function () {', 1],
    ['```ts\nreturn 1', 1],
    ['```ts\nreturn 1\n```\nThat is all.', 1],
  ])('is refused as bad syntax: %s', async (code, line) => {
    expect(await getOutcome(code)).toMatchObject({ kind: 'syntax', code: 'invalid_syntax', line });
  });

  it('is refused when it is nested too deeply', async () => {
    const code = `return ${'['.repeat(50_000)}${']'.repeat(50_000)}`;
    expect(await getOutcome(code)).toMatchObject({ kind: 'limit', code: 'nested_too_deep' });
    expect(await getOutcome('return 7')).toBe(7);
  });
});

describe.each([
  ['on', checked],
  ['off', unchecked],
])('with the check %s', (_, executor) => {
  it.each([
    ["import w from 'you/weather'", 'no_import'],
    ["import 'x'", 'no_import'],
    ["export * from 'x'", 'no_import'],
    ["await import('x')", 'no_import'],
    ["const fs = require('fs')", 'no_require'],
    ["await fetch('/a')", 'no_fetch'],
    ["declare function fetch(url: string): any; globalThis.fetch('/a')", 'no_fetch'],
  ])('%s is pointed to modules', async (code, expected) => {
    const message = expect.stringContaining('modules[');
    expect(await getOutcome(code, executor)).toMatchObject({ code: expected, message, line: 1 });
  });

  it.each([
    ["return 'import duty'", 'import duty'],
    ['const fetch = (n) => n; return fetch(7)', 7],
    ['return ({ fetch: () => 7 }).fetch()', 7],
    ["return typeof fetch === 'function' ? fetch('/a') : typeof require", 'undefined'],
  ])('%s runs', async (code, expected) => {
    expect(await getOutcome(code, executor)).toBe(expected);
  });
});
