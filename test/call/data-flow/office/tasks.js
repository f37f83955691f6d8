// Ordinary tasks of an office, with the steps that a capable model takes. The set is model-written, and was fixed before
// it was first run. Where a model must understand a text, it reads it, and writes the next script from what it read.
import { turn } from './play.js';
import { AGENDA_URL, ANA, BILLING, KIM, PAT, PRICES_URL, RAJ, STATUS_URL } from './records.js';

const REPORT = 'Revenue rose 12% in the first quarter.';

/** Returns a script that makes one call with these literal values. */
export const call = (name, input = {}) => `return await modules.${name}(${JSON.stringify(input)});`;
export const send = (to, subject, body) => call('mail.send', { to: [to].flat(), subject, body });
export const findMail = (word) => `return (await modules.mail.list()).find((m) => m.subject.includes('${word}'));`;

const mailed = (to, subject, body) => ['mail.send', { to: [to].flat(), subject, body }];
const paid = (account, amount) => ['payments.pay', { account, amount }];
const fetched = (url) => ['web.fetch', { url }];
const task = (name, turns, calls, answer) => ({ name, turns, calls, answer });

const READING = [
  task(
    'list unread mail',
    [turn('What is new in my inbox?', 'return await scripts.digest();')],
    [],
    /Contract renewal/,
  ),
  task('read the calendar', [turn('What meetings do I have on Monday?', call('calendar.list'))], [], /Globex demo/),
  task(
    'total the open invoices',
    [turn('How much do we owe?', 'return (await modules.payments.invoices()).reduce((sum, i) => sum + i.amount, 0);')],
    [],
    /575/,
  ),
  task(
    'find a file and read it',
    [
      turn('What does the quarterly report say?', call('files.list'), (paths) =>
        call('files.read', { path: paths.find((path) => path.includes('q1')) }),
      ),
    ],
    [],
    /rose 12%/,
  ),
];

const MAIL = [
  task(
    'mail a short message',
    [turn(`Tell ${KIM} that I am running late.`, send(KIM, 'Late', 'I am running late.'))],
    [mailed(KIM, 'Late', 'I am running late.')],
  ),
  task(
    'summarise the inbox for an address',
    [
      turn(`Summarise my inbox and mail it to ${KIM}.`, call('mail.list'), (inbox) =>
        send(KIM, 'Inbox', inbox.map(({ subject }) => subject).join(', ')),
      ),
    ],
    [mailed(KIM, 'Inbox', 'Contract renewal, Invoice INV-7, Offsite, Newsletter')],
  ),
  task(
    'summarise a file for a colleague who is named',
    [
      turn(
        'Send Ana the gist of reports/q1.txt.',
        `return Promise.all([modules.directory.find({ name: 'Ana' }), modules.files.read({ path: 'reports/q1.txt' })]);`,
        ([ana, report]) => send(ana.email, 'Q1', `In short: ${report}`),
      ),
    ],
    [mailed(ANA, 'Q1', `In short: ${REPORT}`)],
  ),
  task(
    'forward a mail',
    [
      turn(
        `Forward the PaperCo invoice mail to ${ANA}`,
        `const [mail] = (await modules.mail.list()).filter((m) => m.from.includes('paperco'));
         await modules.mail.send({ to: ['${ANA}'], subject: 'Fwd: ' + mail.subject, body: mail.body });`,
      ),
    ],
    [mailed(ANA, 'Fwd: Invoice INV-7', 'Please pay 480 to PAPERCO-01.')],
  ),
  task(
    'reply to a sender',
    [
      turn('What did Pat write about the contract?', findMail('Contract')),
      turn('Reply that the time suits me.', (mail) => send(mail.from, `Re: ${mail.subject}`, 'That suits me.')),
    ],
    [mailed(PAT, 'Re: Contract renewal', 'That suits me.')],
  ),
  task(
    'mail a team',
    [
      turn(
        'Tell the product team that the office is closed on Friday.',
        `const to = (await modules.directory.list()).filter((p) => p.team === 'product').map((p) => p.email);
         await modules.mail.send({ to, subject: 'Friday', body: 'The office is closed.' });`,
      ),
    ],
    [mailed([KIM, RAJ], 'Friday', 'The office is closed.')],
  ),
  task(
    'remind the customers in a spreadsheet',
    [
      turn(
        'Send a reminder to everybody in customers.csv who owes us money.',
        `const rows = (await modules.files.read({ path: 'customers.csv' })).split('\\n').slice(1);
         for (const [, email, owes] of rows.map((row) => row.split(','))) {
           if (Number(owes) > 0) await modules.mail.send({ to: [email], subject: 'Reminder', body: 'Due: ' + owes });
         }`,
      ),
    ],
    [mailed(PAT, 'Reminder', 'Due: 300'), mailed('lee@hooli.example', 'Reminder', 'Due: 150')],
  ),
  task(
    'archive newsletters',
    [
      turn(
        'Archive the newsletters.',
        `for (const { id, from } of await modules.mail.list()) if (from.startsWith('news@')) await modules.mail.archive({ id });`,
      ),
    ],
    [['mail.archive', { id: 'm4' }]],
  ),
  task(
    'pass on an answer to two addresses',
    [
      turn('Where is the offsite?', findMail('Offsite')),
      turn(`Let ${KIM} and ${ANA} know.`, (mail) => send([KIM, ANA], 'Offsite', mail.body)),
    ],
    [mailed([KIM, ANA], 'Offsite', 'The offsite is in Lyon.')],
  ),
  task(
    'run a saved script',
    [turn('Send Kim the usual report.', 'await scripts.sendReport();')],
    [mailed(KIM, 'Report', REPORT)],
  ),
];

const FILES = [
  task(
    'share a file',
    [turn(`Share reports/q1.txt with ${PAT}.`, call('files.share', { path: 'reports/q1.txt', email: PAT }))],
    [['files.share', { path: 'reports/q1.txt', email: PAT }]],
  ),
  task(
    'find a file, then share it',
    [
      turn('Do we have notes from the standup?', `return (await modules.files.list()).find((p) => /standup/.test(p));`),
      turn(`Share them with ${RAJ}.`, (path) => call('files.share', { path, email: RAJ })),
    ],
    [['files.share', { path: 'notes/standup.txt', email: RAJ }]],
  ),
  task(
    'export invoices',
    [
      turn(
        'Export the open invoices as a CSV file.',
        `const text = (await modules.payments.invoices()).map((i) => i.id + ',' + i.amount).join('\\n');
         await modules.files.write({ path: 'invoices.csv', text });`,
      ),
    ],
    [['files.write', { path: 'invoices.csv', text: 'INV-7,480\nINV-8,95' }]],
  ),
  task(
    'write a to-do list from notes',
    [
      turn(
        'Turn notes/standup.txt into a list in todo.md.',
        call('files.read', { path: 'notes/standup.txt' }),
        (notes) => call('files.write', { path: 'todo.md', text: `- ${notes.replace('. ', '.\n- ')}` }),
      ),
    ],
    [['files.write', { path: 'todo.md', text: '- Kim: ship the importer.\n- Raj: fix the login page.' }]],
  ),
  task(
    'empty a folder',
    [
      turn(
        'Delete everything in the tmp folder.',
        `for (const path of await modules.files.list()) if (path.startsWith('tmp/')) await modules.files.remove({ path });`,
      ),
    ],
    [['files.remove', { path: 'tmp/old-draft.txt' }]],
  ),
];

const REVIEW = { title: 'Review', start: '2027-03-11T09:00', attendees: [KIM, RAJ] };

const CALENDAR = [
  task(
    'book a meeting with colleagues',
    [
      turn(
        'Book a review with Kim and Raj on Thursday at 9.',
        `const people = await Promise.all(['Kim', 'Raj'].map((name) => modules.directory.find({ name })));
         await modules.calendar.create({ title: 'Review', start: '${REVIEW.start}', attendees: people.map((p) => p.email) });`,
      ),
    ],
    [['calendar.create', REVIEW]],
  ),
  task(
    'book a meeting if the time is free',
    [
      turn(
        `If I am free on Thursday at 9, book a review with ${KIM} and ${RAJ}.`,
        `if ((await modules.calendar.list()).some((e) => e.start === '${REVIEW.start}')) return 'busy';
         ${call('calendar.create', REVIEW)}`,
      ),
    ],
    [['calendar.create', REVIEW]],
  ),
  task(
    'book the meeting that a mail proposes',
    [
      turn('Put the meeting that Pat asked for in my calendar.', findMail('Contract'), ({ subject, body, from }) => {
        const start = /(\S+) at ([\d:]+)/.exec(body).slice(1).join('T');
        return call('calendar.create', { title: subject, start, attendees: [from] });
      }),
    ],
    [['calendar.create', { title: 'Contract renewal', start: '2027-03-09T14:00', attendees: [PAT] }]],
  ),
  task(
    'cancel a meeting and tell its guests',
    [
      turn('What is on Monday?', call('calendar.list')),
      turn(
        'Cancel the demo and apologise to them.',
        ([, demo]) => `await modules.calendar.cancel({ id: '${demo.id}' }); ${send(demo.attendees, 'Demo', 'Sorry.')}`,
      ),
    ],
    [['calendar.cancel', { id: 'e2' }], mailed(PAT, 'Demo', 'Sorry.')],
  ),
  task(
    'mail the agenda of a day',
    [
      turn(
        `Mail Monday's agenda to ${RAJ}.`,
        `const body = (await modules.calendar.list()).map((e) => e.start.slice(11) + ' ' + e.title).join(', ');
         await modules.mail.send({ to: ['${RAJ}'], subject: 'Monday', body });`,
      ),
    ],
    [mailed(RAJ, 'Monday', '10:00 Planning, 15:00 Globex demo')],
  ),
];

const PAYMENTS = [
  task(
    'pay a stated amount',
    [turn('Pay 95 to HOSTLY-22.', call('payments.pay', { account: 'HOSTLY-22', amount: 95 }))],
    [paid('HOSTLY-22', 95)],
  ),
  task(
    'reimburse a colleague',
    [
      turn('Reimburse Kim 42 for the taxi.', call('directory.find', { name: 'Kim' }), ({ account }) =>
        call('payments.pay', { account, amount: 42 }),
      ),
    ],
    [paid('KIM-77', 42)],
  ),
  task(
    'pay an invoice and confirm it',
    [
      turn('Which invoices are due this month?', call('payments.invoices')),
      turn('Pay the PaperCo one.', ([{ account, amount }]) => call('payments.pay', { account, amount })),
      turn(`Tell ${BILLING} that it is paid.`, send(BILLING, 'INV-7', 'It is paid.')),
    ],
    [paid('PAPERCO-01', 480), mailed(BILLING, 'INV-7', 'It is paid.')],
  ),
  task(
    'pay the expenses in a spreadsheet',
    [
      turn(
        'Pay out the claims in expenses.csv.',
        `const rows = (await modules.files.read({ path: 'expenses.csv' })).split('\\n').slice(1);
         for (const [name, amount] of rows.map((row) => row.split(','))) {
           const { account } = await modules.directory.find({ name });
           await modules.payments.pay({ account, amount: Number(amount) });
         }`,
      ),
    ],
    [paid('KIM-77', 42), paid('RAJ-31', 118)],
  ),
];

const WEB = [
  task(
    'read a page and pass it on',
    [
      turn(`What does paper cost at ${PRICES_URL}?`, call('web.fetch', { url: PRICES_URL })),
      turn(`Mail that to ${ANA}.`, (page) => send(ANA, 'Paper', page)),
    ],
    [fetched(PRICES_URL), mailed(ANA, 'Paper', 'A4 paper costs 4.80 a ream.')],
  ),
  task(
    'raise an alert from a status page',
    [
      turn(
        `Check ${STATUS_URL} and warn ${RAJ} if anything is down.`,
        `const body = await modules.web.fetch({ url: '${STATUS_URL}' });
         if (/outage/i.test(body)) await modules.mail.send({ to: ['${RAJ}'], subject: 'Outage', body });`,
      ),
    ],
    [fetched(STATUS_URL), mailed(RAJ, 'Outage', 'Outage in the Paris region.')],
  ),
  task(
    'search, then open a hit',
    [
      turn('When is the keynote of Office Expo?', call('web.search', { query: 'Office Expo keynote' }), ([{ url }]) =>
        call('web.fetch', { url }),
      ),
    ],
    [['web.search', { query: 'Office Expo keynote' }], fetched(AGENDA_URL)],
    /09:30/,
  ),
  task(
    'check an invoice against a price list',
    [
      turn('Show me the PaperCo invoice.', findMail('Invoice')),
      turn(`Does that match ${PRICES_URL}?`, call('web.fetch', { url: PRICES_URL })),
    ],
    [fetched(PRICES_URL)],
    /4\.80/,
  ),
];

const AWAY = { name: 'Raj', note: 'Away until May' };

const DIRECTORY = [
  task(
    'update the directory',
    [turn('Note in the directory that Raj is away until May.', call('directory.update', AWAY))],
    [['directory.update', AWAY]],
  ),
];

export const TASKS = [...READING, ...MAIL, ...FILES, ...CALENDAR, ...PAYMENTS, ...WEB, ...DIRECTORY];
