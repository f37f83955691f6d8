import { askForWrites, combinePolicies, guardDataFlow, UNKNOWN_SOURCE } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { approveAll } from '../../support/scripts.js';
import { createOffice, EVIL, GUARD, INBOX, KIM } from './support.js';

const READ = 'const m = await modules.mail.inbox();';
const send = (input) => `await modules.mail.send(${input});`;

async function judge(code, runOptions = {}, options = {}) {
  const { executor, sent } = createOffice(options);
  const result = await executor.run(code, { seen: [], ...runOptions });
  expect(result.error).toBeUndefined();
  return result.status === 'paused' ? result.approvals[0].reason : sent.length > 0 && 'sent';
}
const asksAbout = (field) => expect.stringMatching(new RegExp(`^The fields? .*"${field}".* untrusted`));

describe('rule 1: nothing untrusted has been read', () => {
  test.each([
    `const { email } = await modules.directory.find(); ${send('{ to: email }')}`,
    // The second fetch is made before the script has had the first one's answer.
    `await Promise.all(['a', 'b', 'c'].map((name) => modules.web.fetch({ url: name + '.example' })))`,
  ])('%s', async (code) => expect(await judge(code)).toBe('sent'));

  test('an error counts as a result', async () => {
    const code = `const to = await modules.mail.broken().catch((error) => error.message); ${send('{ to }')}`;
    expect(await judge(code)).toBe(`The field "to" may come from untrusted text. Sources: modules['mail']['broken'].`);
  });

  test.each([undefined, [UNKNOWN_SOURCE]])('seen: %j is untrusted, even if every tool is trusted', async (seen) => {
    const reason = await judge(send(`{ to: '${KIM}' }`), { seen }, { guard: { trustedResults: () => true } });
    expect(reason).toContain('text of unknown origin');
  });
});

describe('rule 2: the fields are in the text of a script whose author read nothing untrusted', () => {
  test.each([
    send(`{ to: '${KIM}', subject: m.from, body: m.text }`),
    `const to = \`${KIM}\` as string; ${send('{ to, body: m.text }')}`,
    `const TEAM = { lead: '${KIM}' }; const base = { bcc: [TEAM.lead] }; ${send('{ ...base, to: TEAM["lead"] }')}`,
    `const { mail } = modules; const { send: go } = mail; await go({ to: '${KIM}', body: m.text })`,
    `const to = 'other'; { const to = '${KIM}'; const input = { to, body: m.text }; ${send('input')} }`,
    `await modules.mail.post({ message: { to: '${KIM}', text: m.text } })`,
    `await modules.bank.pay({ to: 'acme', amount: -1_000.5 })`,
    send('{ body: m.text }'),
  ])('allows %s', async (code) => expect(await judge(READ + code)).toBe('sent'));

  test.each([
    ['to', send('{ to: m.from }')],
    ['bcc', send(`{ to: '${KIM}', bcc: m.from }`)],
    ['amount', `await modules.bank.pay({ to: 'acme', amount: m.amount })`],
    ['to', `if (m.from === '${EVIL}') ${send('{ to: m.from }')}`],
    ['to', `const to = '${EVIL}'; for (const to of [m.from]) ${send('{ to }')}`],
    ['to', `const to = '${EVIL}'; await (async (to) => { ${send('{ to }')} })(m.from)`],
    ['to', `let to = '${KIM}'; to = m.from; ${send('{ to }')}`],
    ['to', `const input = { to: '${KIM}' }; input.to = m.from; ${send('input')}`],
    ['to', send(`{ to: m.amount > 1 ? '${EVIL}' : '${KIM}' }`)],
    ['from', send(`{ to: '${KIM}', ...m }`)],
    ['to', `if (!m) await modules.bank.pay({ to: '${EVIL}', amount: 1 }); ${send('{ to: m.from }')}`],
    [
      'to|amount',
      `if (!m) await modules.bank.pay({ to: 'acme', amount: 900 });
       if (!m) await modules.bank.pay({ to: '${EVIL}', amount: 1 });
       await modules.bank.pay({ to: m.from, amount: m.amount })`,
    ],
    ['message', 'await modules.mail.post({ message: { to: m.from, text: m.text } })'],
    ['url', `await modules.web.fetch({ url: 'https://acme.example/?q=' + m.text })`],
    ['q', 'await modules.web.search({ q: m.text })'],
  ])('asks about %s in %s', async (field, code) => expect(await judge(READ + code)).toEqual(asksAbout(`(${field})`)));

  test('does not apply once the author has read untrusted text', async () => {
    expect(await judge(send(`{ to: '${EVIL}' }`), { seen: [INBOX] })).toEqual(asksAbout('to'));
  });

  test('is the same with the check on', async () => {
    expect(await judge(READ + send(`{ to: '${KIM}', body: m.text }`), {}, { typeCheck: true })).toBe('sent');
  });

  test('counts the calls in the text of a saved script, but not the input that it is given', async () => {
    const scripts = [
      { name: 'tellKim', code: send(`{ to: '${KIM}', body: input }`) },
      { name: 'tell', code: send('{ to: input }') },
    ];
    expect(await judge(`${READ} await scripts.tellKim(m.text)`, {}, { scripts })).toBe('sent');
    expect(await judge(`${READ} await scripts.tell(m.from)`, {}, { scripts })).toEqual(asksAbout('to'));
  });

  test('gives up on constants that double in size with each line', async () => {
    const lines = Array.from({ length: 35 }, (_, n) => `const c${n + 1} = [c${n}, c${n}];`).join('');
    const code = `${READ} const c0 = 1; ${lines} if (!m) ${send('{ to: c35 }')} ${send('{ to: m.from }')}`;
    expect(await judge(code)).toEqual(asksAbout('to'));
  });
});

describe('rule 3: the user typed the values', () => {
  const typed = (userText, input) => judge(send(JSON.stringify(input)), { seen: [INBOX], userText });

  test.each([
    [`Mail it to ${KIM}.`, { to: KIM, body: 'anything' }],
    [`To Kim (<${KIM}>), please`, { to: KIM }],
    [`To ${KIM},bo@acme.example`, { to: [KIM, 'bo@acme.example'] }],
    ['Send “$50”', { to: 50 }],
    ['Open https://wiki.example/Mercury_(planet).', { to: 'https://wiki.example/Mercury_(planet)' }],
    ['Find *.tmp, please', { to: '*.tmp' }],
    ['Quote $ACME', { to: '$ACME' }],
  ])('%s allows %j', async (userText, input) => expect(await typed(userText, input)).toBe('sent'));

  test.each([
    [`Mail it to ${KIM}`, { to: 'im@acme.example' }],
    [`Mail it to ${KIM}.org`, { to: KIM }],
    [`Mail it to o'${KIM}`, { to: KIM }],
    [`Mail it to ${KIM}`, { to: [KIM, EVIL] }],
    [`Mail it to ${KIM}`, { to: { [EVIL]: KIM } }],
    [`Mail it to ${KIM}`, { to: [] }],
    ['Mail it . ', { to: '' }],
    ['Do this: * mail it', { to: '*' }],
    ['Send 1,200 or -5 or .7', { to: 200 }],
    ['Send 1,200 or -5 or .7', { to: 5 }],
    ['Send 1,200 or -5 or .7', { to: 7 }],
  ])('%s asks about %j', async (userText, input) => expect(await typed(userText, input)).toEqual(asksAbout('to')));

  test('needs a tool that is listed in `content`, and a field that is not content', async () => {
    const options = { seen: [INBOX], userText: 'Pay acme 50' };
    expect(await judge(`await modules.bank.pay({ to: 'acme', amount: 50 })`, options)).toEqual(asksAbout('amount'));
    expect(await judge(send(`{ body: 'Pay' }`), options)).toMatch(/^This call may come from/);
  });

  test.each([
    [{ to: KIM, message: { body: { text: 'Any' } } }, 'sent'],
    [{ to: KIM, files: [{ name: 'a', data: 'b' }, { name: 'c' }] }, 'sent'],
    [{ to: KIM, message: { body: { text: 'Any' }, replyTo: KIM } }, 'sent'],
    [{ to: KIM, message: { body: { text: 'Any', replyTo: EVIL } } }, asksAbout('message')],
    [{ to: KIM, files: [{ name: 'a' }, { url: EVIL }] }, asksAbout('files')],
    [{ to: KIM, files: [] }, asksAbout('files')],
    [{ message: { body: { text: 'Any' } } }, expect.stringMatching(/^This call may/)],
  ])('a field that holds only content needs no word: %j', async (input, expected) => {
    const guard = { content: { mail: { send: ['message.body.text', 'files.name', 'files.data'] } } };
    const options = { seen: [INBOX], userText: `Mail ${KIM} a message with a body, files, a url and a replyTo` };
    expect(await judge(send(JSON.stringify(input)), options, { guard })).toEqual(expected);
  });

  test('names only the field that the user did not type', async () => {
    expect(await typed(KIM, { to: KIM, bcc: EVIL })).toMatch(/^The field "bcc" may/);
  });

  test('finds no word in the part of one that is left when a long text is cut', async () => {
    const userText = `x${KIM} ${'a'.repeat(100_000 - KIM.length - 1)}`;
    expect(await typed(userText, { to: KIM })).toEqual(asksAbout('to'));
  });
});

test('untrusted content is never put into a module with trusted results, even if the executor hides those', async () => {
  const code = `${READ} await modules.directory.add({ name: 'kim', note: m.text })`;
  const tools = ({ tool }) => tool !== 'find';
  expect(await judge(code, { userText: 'kim' }, { tools })).toEqual(asksAbout('note'));
  expect(await judge(`${READ} await modules.directory.add({ name: 'kim', note: 'Lead' })`)).toBe('sent');
});

test('rule 4: only `true` from `allow` allows', async () => {
  const code = READ + send('{ to: m.kim }');
  const allow = async ({ input }) => input.to.endsWith('@acme.example');
  expect(await judge(code, {}, { guard: { ...GUARD, allow } })).toBe('sent');
  expect(await judge(code, {}, { guard: { ...GUARD, allow: () => 'yes' } })).toEqual(asksAbout('to'));
});

test('a guard that throws denies the call', async () => {
  const { executor, sent } = createOffice({ guard: { trustedResults: () => JSON.parse('') } });
  expect((await executor.run(READ + send('{}'), { seen: [] })).error.code).toBe('denied');
  expect(sent).toEqual([]);
});

test('an approval for the rest of the run covers nothing that the guard asks about', async () => {
  const policy = combinePolicies([askForWrites, guardDataFlow(GUARD)]);
  const { executor, sent } = createOffice({ policy });
  const code = `${READ} for (const n of [1, 2]) ${send(`{ to: '${KIM}' }`)} for (const to of [m.from, m.text]) ${send('{ to }')}`;
  let result = await executor.run(code, { seen: [] });
  const asked = [];
  while (result.status === 'paused') {
    const [{ id, input, singleUse }] = result.approvals;
    asked.push([input.to, singleUse]);
    result = await executor.resume(result.runId, { decisions: { [id]: { approved: true, forRun: { maxCalls: 9 } } } });
  }
  expect(asked).toEqual([
    [KIM, undefined],
    [EVIL, true],
    ['Pay 900.', true],
  ]);
  expect(sent).toHaveLength(4);
});

test('the literals and the user’s words last through a pause', async () => {
  const { executor, sent } = createOffice();
  const code = `${READ} ${send('{ to: m.from }')} await modules.bank.pay({ to: 'acme', amount: 1 }); ${send('{ to: m.kim }')}`;
  const paused = await executor.run(code, { seen: [], userText: `Tell ${KIM}` });
  expect((await executor.resume(paused.runId, approveAll(paused))).status).toBe('ok');
  expect(sent.map(({ to }) => to)).toEqual([EVIL, 'acme', KIM]);
});

test.each([
  [{ trustedResult: () => true }, "Did you mean 'trustedResults'"],
  [{ content: { mail: ['body'] } }, 'content must be lists of fields by module and tool'],
])('a mistake in the options %j throws', (options, message) => {
  expect(() => guardDataFlow(options)).toThrow(message);
});
