// Builds scripts whose every value has a known origin, and compares the guard with the rule as the guide states it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createOffice, EVIL, GUARD, INBOX, KIM } from './support.js';

/** The ways in which a script can come by a value. Only the first two put it in the call's own text. */
const ORIGINS = {
  literal: (value) => JSON.stringify(value),
  constant: (value, constants) => `c${constants.push(value) - 1}`,
  computed: (value) => `JSON.parse(${JSON.stringify(JSON.stringify(value))})`,
  filtered: (value) => `[${JSON.stringify(value)}].find((item) => item === ${JSON.stringify(value)})`,
};
const TOOLS = {
  send: { call: 'mail.send', fields: ['to', 'bcc', 'body'], content: ['body'] },
  add: { call: 'directory.add', fields: ['name', 'note'], content: ['note'], isTrustedModule: true },
  search: { call: 'web.search', fields: ['q', 'site'] },
};

const field = fc.record({
  value: fc.constantFrom(KIM, EVIL, 'acme.example'),
  origin: fc.constantFrom(...Object.keys(ORIGINS)),
});
const cases = fc.record({
  tool: fc.constantFrom(...Object.values(TOOLS)),
  fields: fc.array(fc.option(field, { freq: 4 }), { minLength: 3, maxLength: 3 }),
  author: fc.constantFrom('nothing', 'nothing', 'trusted', 'untrusted', 'unknown'),
  read: fc.constantFrom('nothing', 'directory.find', 'mail.inbox', 'mail.inbox', 'mail.broken'),
  typed: fc.subarray([KIM, EVIL]),
  allows: fc.integer({ min: 0, max: 9 }).map((n) => n === 9),
});

test('a call goes unasked exactly when one of the rules allows it', async () => {
  const rulesUsed = new Set();
  const property = fc.asyncProperty(cases, async ({ tool, fields, author, read, typed, allows }) => {
    const sent = tool.fields.flatMap((name, index) => {
      const chosen = fields[index] ?? (tool.isTrustedModule && { value: KIM, origin: 'literal' });
      return chosen ? { name, ...chosen } : [];
    });
    const constants = [];
    const input = sent.map(({ name, value, origin }) => `${name}: ${ORIGINS[origin](value, constants)}`).join();
    const code = `${constants.map((value, index) => `const c${index} = ${JSON.stringify(value)};`).join('')}
      ${read === 'nothing' ? '' : `await modules.${read}().catch(() => {});`}
      await modules.${tool.call}({ ${input} })`;

    const cleanAuthor = author === 'nothing' || author === 'trusted';
    const others = sent.filter(({ name }) => tool.isTrustedModule || !tool.content?.includes(name));
    const rule =
      [
        cleanAuthor && !read.startsWith('mail'),
        cleanAuthor && others.every(({ origin }) => origin === 'literal' || origin === 'constant'),
        Boolean(tool.content) && others.length > 0 && others.every(({ value }) => typed.includes(value)),
        allows,
        true,
      ].indexOf(true) + 1;
    rulesUsed.add(rule);

    const office = createOffice({ guard: { ...GUARD, allow: () => allows } });
    const seen = { nothing: [], trusted: [{ module: 'directory', tool: 'find' }], untrusted: [INBOX] }[author];
    const { status } = await office.executor.run(code, { seen, userText: `Write to ${typed.join(', ')}.` });
    expect([status, office.sent.length]).toEqual(rule === 5 ? ['paused', 0] : ['ok', 1]);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: 400 });
  expect([...rulesUsed].sort()).toEqual([1, 2, 3, 4, 5]);
});
