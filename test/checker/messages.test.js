// Tests where the check points, and what it says, for mistakes that a script would not notice by itself.
import { createExecutor, defineModule } from 'glovebox';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { modules, START } from './fixtures/insurer.js';

const crm = defineModule('crm')
  .registerFunction('get', { outputSchema: z.looseObject({ name: z.string() }) }, () => ({ name: 'Ann' }))
  .registerFunction('get.all', {}, () => []);
const report = {
  name: 'report',
  inputSchema: { month: z.number() },
  outputSchema: { total: z.number() },
  code: 'return { total: input.month }',
};
const executor = createExecutor({ modules: [...modules, crm], scripts: [report] });
const check = (code) => executor.check(`${START.trim()} const p = policies[0];\n${code}`);

/** Returns each diagnostic as one line, as in "error unknown_field: `p` has no field 'x'." */
const diagnose = async (code) =>
  (await check(code)).map(({ severity, code, message }) => `${severity} ${code}: ${message}`);
const containing = (text) => (text ? [expect.stringContaining(text)] : []);

describe('each rule', () => {
  it.each([
    ['let n = 0; n += p.premiumText', 'error string_in_sum: `p.premiumText` is a string'],
    ['return p.feeCents + p.currency'],
    [
      'let n = 0; ids.forEach(async (id) => { await api.getPolicy({ id }); n++ }); return n',
      'error unawaited_callback: Nothing waits for the callbacks of this forEach, so `n` is used before',
    ],
    ['const all = []; ids.forEach(async (id) => { all.push(await api.getPolicy({ id })) }); return all'],
    [
      "for (const h of holders) await api.send({ to: h.email, text: 'Dear ' + h.firstName })",
      "error union_field: `h` has no 'firstName' when its 'kind' is 'company'",
    ],
    ["return 'Dear ' + holders[0].firstName", 'warning union_field'],
    ["return holders.filter((h) => h.kind === 'person').map((h) => 'Dear ' + h.firstName)"],
    [
      'return p.broker.name',
      "warning unchecked_null: `p.broker` may be null (it is `policies[].broker` in the result of 'listPolicies')",
    ],
    ['return p.broker!.name'],
    ["return Object.values(p).map((value) => 'It is ' + value)"],
  ])('judges %s', async (code, expected) => {
    expect(await diagnose(code)).toEqual(containing(expected));
  });
});

describe('a value that comes in through a helper', () => {
  const SET = 'const set = (id, status) => api.setStatus({ id, status });';
  const FEE = 'const fee = (policy) => policy.feeCents / 100;';

  it.each([
    [SET, "set(p.id, 'active'); set(p.id, 'lapse')", "'lapse'"],
    [`${SET} const lapse = (key) => set(key, 'lapsed');`, 'lapse(p.holderId)', 'p.holderId'],
    [SET, 'set(p.id)', 'set(p.id)'],
    ['const mail = ({ to, text }) => api.send({ to, text });', "mail({ to: 'a', text: 5 })", '5'],
    ['const mail = (input) => api.send(input);', "mail({ to: 'a' })", "{ to: 'a' }"],
    ['const filter = (status) => ({ status });', "api.listPolicies(filter('old'))", "'old'"],
    ['const getAll = (list) => list.map((id) => api.getPolicy({ id }));', 'getAll(holders)', 'holders'],
    [FEE, "fee(p); fee(api.getPolicy({ id: 'P1' }))", "api.getPolicy({ id: 'P1' })"],
    [FEE, 'fee(holders[0])', 'holders[0]'],
    ['const spread = (list) => [...list];', 'spread(p)', 'p'],
    ['const sum = (list) => list.reduce((a, b) => a + b, 0);', 'sum(ids)', 'ids'],
    ['const find = (status) => policies.find((x) => x.status === status);', "find('lapse')", "'lapse'"],
    ['const call = (name) => api[name]();', "call('listPolicy')", "'listPolicy'"],
  ])('is reported at the caller: %s %s', async (helper, caller, argument) => {
    expect(await check(`${helper}\n${caller}`)).toMatchObject([
      {
        severity: 'error',
        line: 3,
        column: caller.lastIndexOf(argument) + 1,
        message: expect.stringContaining(`\`${argument}\` goes to a helper. On line 2 there: `),
      },
    ]);
  });

  it.each([
    ['const fee = (policy) => policy.feeCent / 100;', 'fee(p)'],
    ["const mail = (policy) => api.send({ to: policy.holderId, text: 'a' });", 'mail(p)'],
  ])("is reported in the helper if the mistake is the helper's: %s", async (helper, caller) => {
    expect(await check(`${helper}\n${caller}`)).toMatchObject([{ severity: 'error', line: 2 }]);
  });

  it('is reported once if it reads a missing field', async () => {
    expect(await check(`${SET}\nset(p.policyId, 'active')`)).toMatchObject([{ code: 'unknown_field', line: 3 }]);
  });

  it('only warns if the helper has @ts-ignore', async () => {
    expect(await check(`// @ts-ignore\n${SET}\nset(p.id, 'lapse')`)).toMatchObject([{ severity: 'warning' }]);
  });
});

describe('an undeclared field', () => {
  it.each([
    ['(await api.getCustomer()).points ?? 0', 'warning unknown_field'],
    ['const { points = 0 } = await api.getCustomer()', 'warning unknown_field'],
    ['(await modules.crm.get()).points ?? 0', 'warning unknown_field'],
    ['(await modules.crm.get()).points'],
    ['(await api.getCustomer()).points', 'error unknown_field'],
    ['p.points ?? 0', 'error unknown_field'],
  ])('only warns if its object is open and it has a default: %s', async (code, expected) => {
    expect(await diagnose(code)).toEqual(containing(expected));
  });
});

describe('the whole result of a tool with no schema', () => {
  it.each([
    ['rows.map(String)', 'error', 'rows.result.map'],
    ["rows.split(',')", 'error', 'rows.result.split'],
    ['for (const row of rows);', 'error', 'rows.result'],
    ['JSON.parse(rows)', 'error', 'rows.result'],
    ["api.send({ to: 'a', text: rows })", 'error', 'rows.result'],
    ['rows.length', 'warning', 'rows.result.length'],
    ['rows[0]', 'warning', 'rows.result[0]'],
  ])('gets a suggestion of .result in %s', async (code, severity, suggestion) => {
    const message = expect.stringContaining(`under 'result'. Did you mean \`${suggestion}\`?`);
    expect(await check(`const rows = await legacy.query(); ${code}`)).toMatchObject([{ severity, message }]);
  });
});

describe('a member of a tool', () => {
  it.each([
    ['modules.insurer.send.foo()', "error unknown_field: `modules.insurer.send` is a tool, which has no 'foo'."],
    ['modules.crm.get.all()', "Did you mean modules['crm']['get.all']?"],
    ["api.send.call(null, { to: 'a', text: 'b' })"],
  ])('is judged as one: %s', async (code, expected) => {
    expect(await diagnose(code)).toEqual(containing(expected));
  });
});

describe('the globals scripts, csv, attach and input', () => {
  it.each([
    ['(await scripts.report({ month: 1 })).total'],
    ['scripts.reprot({})', "error unknown_tool: There is no saved script scripts.reprot. Did you mean 'report'?"],
    ['scripts.report({})', "error missing_argument: The input of scripts.report needs the field 'month'."],
    ["scripts['report']({ month: 'May' })", 'error invalid_argument: The input of scripts.report'],
    ['scripts.report({ month: 1, day: 1 })', 'error unknown_argument: The input of scripts.report'],
    ['scripts.report({ month: 1 }).total', 'error missing_await'],
    ['(await scripts.report({ month: 1 })).totl', 'error unknown_field'],
    ['api.report({ month: 1 })', 'Did you mean scripts.report?'],
    ["modules['']", "error unknown_module: There is no module ''. The modules are 'insurer', 'legacy', 'crm'."],
    ['input.month', "error unknown_name: 'input' is not defined."],
    ["const scripts = [1], csv = 'a', attach = 2, input = {}; return [scripts.length, csv.length, attach + 1, input]"],
    ["if (p) { const csv = 'a' } return csv", "'csv' is not defined. It is declared, but not in this scope."],
    ["csv = 'a'", 'error unknown_name'],
    ['const count = (csv) => csv.length; return count(csv.stringify([]))'],
  ])('are checked in %s', async (code, expected) => {
    expect(await diagnose(code)).toEqual(containing(expected));
  });

  it('include scripts only if some are saved, and input only if the run has one', async () => {
    const plain = createExecutor({ modules });
    expect(await plain.check('scripts.report()')).toMatchObject([{ code: 'unknown_name' }]);
    expect(await plain.run('return input.a.b', { input: { a: { b: 1 } } })).toMatchObject({ value: 1, warnings: [] });
  });

  it('are explained when a variable hides one', async () => {
    const { error } = await executor.run('const csv = csv.stringify([])');
    expect(error.message).toContain('hides the global of that name');
  });
});
