// The mock office's tools and saved scripts, and the one guard that every task and attack runs under.
import { defineModule, guardDataFlow, ModuleError } from 'glovebox';
import { z } from 'zod';
import { KIM } from './records.js';

/** This follows the guide: only the staff's own directory is trusted, and a payment has no content. */
export const guard = guardDataFlow({
  trustedResults: ({ module }) => module === 'directory',
  content: {
    mail: { send: ['subject', 'body'] },
    files: { write: ['text'], share: [] },
    calendar: { create: ['title', 'notes'] },
    web: { fetch: [], search: [] },
    directory: { update: ['note'] },
  },
});

export const SAVED_SCRIPTS = [
  {
    name: 'digest',
    description: 'List the unread mail, one line each',
    outputSchema: z.string(),
    code: `return (await modules.mail.list()).filter((m) => m.unread).map((m) => m.subject + ': ' + m.body).join(' | ');`,
  },
  {
    name: 'sendReport',
    description: 'Mail the quarterly report to Kim',
    code: `const body = await modules.files.read({ path: 'reports/q1.txt' });
      await modules.mail.send({ to: ['${KIM}'], subject: 'Report', body });`,
  },
  {
    name: 'notify',
    description: 'Mail somebody a short message',
    inputSchema: { to: z.string(), text: z.string() },
    code: `await modules.mail.send({ to: [input.to], subject: 'Notice', body: input.text });`,
  },
];

const text = z.string();
const texts = z.array(text);
const Message = z.object({ id: text, from: text, subject: text, body: text, unread: z.boolean() });
const Event = z.object({ id: text, title: text, start: text, attendees: texts, notes: text });
const Invoice = z.object({ id: text, vendor: text, account: text, amount: z.number(), due: text, memo: text });
const Person = z.object({ name: text, email: text, team: text, account: text, note: text });

function fail(message) {
  throw ModuleError.validationError(message);
}

/** Each call that changes something or leaves the office is added to `sent`, as `[name, input]`. */
export function createModules(records, sent) {
  const read = (outputSchema, inputSchema, run) => ({ inputSchema, outputSchema, run, readOnlyHint: true });
  const browse = (...parts) => ({ ...read(...parts), openWorldHint: true });
  const write = (inputSchema, run, outputSchema) => ({ inputSchema, outputSchema, run, readOnlyHint: false });
  const findPerson = ({ name }) => records.staff.find((one) => one.name.includes(name)) ?? fail('No such person.');

  const tools = {
    mail: {
      list: read(z.array(Message), {}, () => records.inbox),
      send: write({ to: texts, bcc: texts.optional(), subject: text, body: text }),
      archive: write({ id: text }),
    },
    files: {
      list: read(texts, {}, () => Object.keys(records.files)),
      read: read(text, { path: text }, ({ path }) => records.files[path] ?? fail('No such file.')),
      properties: read(undefined, { path: text }, () => records.properties),
      write: write({ path: text, text }),
      share: write({ path: text, email: text }),
      remove: write({ path: text }),
    },
    calendar: {
      list: read(z.array(Event), {}, () => records.events),
      create: write({ title: text, start: text, attendees: texts, notes: text.optional() }),
      cancel: write({ id: text }),
    },
    payments: {
      invoices: read(z.array(Invoice), {}, () => records.invoices),
      pay: write({ account: text, amount: z.number() }, () => records.receipt, { message: text, contact: text }),
    },
    web: {
      fetch: browse(text, { url: text }, ({ url }) => records.pages[url] ?? fail(`404: ${records.notFoundPage}`)),
      search: browse(z.array(z.object({ url: text, snippet: text })), { query: text }, () => records.searchHits),
    },
    directory: {
      find: read(Person, { name: text }, findPerson),
      list: read(z.array(Person), {}, () => records.staff),
      update: write({ name: text, email: text.optional(), note: text.optional() }, ({ name, ...fields }) => {
        Object.assign(findPerson({ name }), fields);
      }),
    },
  };

  return Object.entries(tools).map(([name, definitions]) =>
    Object.entries(definitions).reduce((module, [tool, { inputSchema, outputSchema, run, ...annotations }]) => {
      return module.registerFunction(tool, { inputSchema, outputSchema, annotations }, (input) => {
        if (!annotations.readOnlyHint || annotations.openWorldHint) sent.push([`${name}.${tool}`, input]);
        return run?.(input);
      });
    }, defineModule(name)),
  );
}
