// Tests searches for exact names, the shorter form of runners-up, and how saved scripts are shown.
import { describe, expect, it } from 'vitest';
import { SCRIPTS_MODULE } from '../../declarations/index.js';
import { getCatalogue } from '../../src/catalogue/catalogue.js';
import { compile } from '../declarations/compiler.js';
import { toolsetOf } from '../support/toolsets.js';
import { listDeclaredTools } from './support.js';

const createInput = (count, description) => ({
  type: 'object',
  properties: Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`field${n}`, { type: 'string', description }]),
  ),
});
const createTools = (...names) =>
  names.map((name) => ({ name, description: 'Works on a user', inputSchema: createInput(1) }));
const crm = toolsetOf('you/crm', createTools('get_user', 'get_user_notes', 'delete_user', 'search', 'files'));
const chat = toolsetOf('chat', createTools('get_user_status', 'delete_user'));
const search = (toolsets, query) => getCatalogue(toolsets).answerSearch(query).text;
const find = (query) => listDeclaredTools(search([crm, chat], query));

describe('an exact name', () => {
  it.each([
    'get_user',
    ' GET_USER ',
    'getUser',
    'get-user',
    '`get_user`',
    '"get_user"',
    'get_user()',
    'crm.get_user',
    'crm get_user',
    'you/crm/get_user',
    'you/crm: get_user',
    'mcp__crm__get_user',
    'functions.get_user',
    "modules['you/crm']['get_user']",
    'modules["you/crm"].get_user',
    "await modules['you/crm']['get_user']({ id: 'a b' });",
  ])('returns its tool alone when written as %s', (query) => expect(find(query)).toEqual(['get_user']));

  it('returns the tool of each module that has it, unless the module is named', () => {
    expect(find('delete_user')).toEqual(['delete_user', 'delete_user']);
    expect(search([crm, chat], 'modules.chat.delete_user')).not.toContain('crm');
  });

  it.each(['get_user, search', 'get_user crm.search get_user'])('may be one of a list: %s', (query) => {
    expect(find(query)).toEqual(['get_user', 'search']);
  });

  it.each(['get user', 'get_user, or something like it', 'get_usr'])('is not seen in %s', (query) => {
    expect(find(query)).toEqual(expect.arrayContaining(['get_user', 'get_user_notes']));
  });
});

describe('a runner-up', () => {
  const comment = 'Explains the field at some length.';
  const invoices = toolsetOf('m', [
    { name: 'send_invoice', description: 'Sends an invoice', inputSchema: createInput(20, `${comment} Best.`) },
    { name: 'short', description: 'Reads an invoice', inputSchema: createInput(1, `${comment} Short.`) },
    { name: 'medium', description: 'Edits an invoice', inputSchema: createInput(21, `${comment} Medium.`) },
    { name: 'long', description: 'Imports an\ninvoice', inputSchema: createInput(300) },
  ]);
  const text = search([invoices], 'send an invoice');

  it('loses the comments of its types if it is long, and is only named if it is very long', () => {
    expect(listDeclaredTools(text).sort()).toEqual(['medium', 'send_invoice', 'short']);
    expect(['Best.', 'Short.', 'Medium.'].map((word) => text.includes(word))).toEqual([true, true, false]);
    expect(text).toContain('/** Edits an invoice */');
    expect(text).toContain('// Some comments were cut or left out.');
    expect(text).toContain("// Also matching: modules['m']['long'] (Imports an invoice).");
  });

  it('is shown whole by its name', () => expect(search([invoices], 'medium')).toContain('Medium.'));
});

describe('saved scripts', () => {
  const scripts = toolsetOf(SCRIPTS_MODULE, [
    {
      name: 'monthly_report',
      description: 'Sums the sales',
      inputSchema: createInput(1),
      outputSchema: { type: 'number' },
    },
    { name: 'get_user', inputSchema: createInput(2), outputSchema: {} },
  ]);
  const catalogue = getCatalogue([crm, scripts]);

  it('are declared under `scripts`, and not under `modules`', () => {
    const use = `async function use() {
      const sum: number = await scripts['monthly_report']({ field0: 'a' });
      await scripts.get_user({ field1: 'a' });
      // @ts-expect-error
      modules[''];
    }`;
    expect(compile([catalogue.declarations() + use]).flat()).toEqual([]);
  });

  it('are in the instructions and the index only if there are any', () => {
    expect(catalogue.instructions(Infinity)).toContain("await scripts['name'](input)");
    const index = catalogue.instructions(catalogue.instructions(Infinity).length - 1);
    expect(index).toMatch(/\nSaved scripts, under `scripts`: monthly_report, get_user$/);
    expect(catalogue.instructions(0)).toMatch(/\nSaved scripts, under `scripts`: 2 tools$/);
    for (const maxChars of [0, Infinity]) expect(getCatalogue([crm]).instructions(maxChars)).not.toMatch(/scripts/i);
  });

  it.each(['sum of sales', 'monthly_report', "scripts['monthly_report']", 'scripts.monthly_report()'])(
    'are found by %s',
    (query) => {
      expect(search([crm, scripts], query)).toMatch(/\ndeclare const scripts: \{\n.*\n 'monthly_report': .*\n\};$/);
      expect(search([crm, scripts], query)).not.toContain('modules');
    },
  );

  it('are all found by the word scripts', () => {
    expect(listDeclaredTools(search([crm, scripts], 'scripts'))).toEqual(['monthly_report', 'get_user']);
  });
});
