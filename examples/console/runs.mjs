// Fills the demo's store by running scripts such as a model would write for a support team.

const TRACK_LATE = `const late = await modules.orders.list({ status: 'late' });
const parcels = await Promise.all(late.map(({ id }) => modules.orders.track({ id })));
console.log(\`\${late.length} orders are late\`);
return late.map(({ id }, index) => ({ id, ...parcels[index] }));`;

const REPORT = `const orders = await modules.orders.list({});
const rows = orders.map(({ id, status, total }) => [id, status, total].join(','));
attach({ name: 'orders.csv', mimeType: 'text/csv', data: ['id,status,total', ...rows].join('\\n') });
const revenue = orders.reduce((sum, { total }) => sum + total, 0);
return { orders: orders.length, revenue: Math.round(revenue) };`;

const REFUND_DAMAGED = `// Refund every order that arrived damaged.
const damaged = await modules.orders.list({ status: 'damaged' });
await Promise.all(damaged.map(({ id }) => modules.orders.track({ id })));

const refunds = await Promise.all(
  damaged.map(({ id, total }) =>
    modules.billing.refund({ orderId: id, amount: total, note: 'Arrived damaged' }),
  ),
);
console.log('Refunded', refunds.length, 'orders');
return refunds;`;

const APOLOGISE = `const late = await modules.orders.list({ status: 'late' });
await Promise.all(
  late.map(({ id, email }) =>
    modules.mail.send({
      to: email,
      subject: \`Order \${id} is running late\`,
      body: 'We are sorry for the wait. Your parcel should arrive within four days.',
    }),
  ),
);
return { emailed: late.length };`;

const TRACK_UNKNOWN = `const ids = ['A-1041', 'A-1043', 'A-0999'];
const depots = [];
for (const id of ids) {
  console.log('Tracking', id);
  const { depot } = await modules.orders.track({ id });
  depots.push(depot);
}
return depots;`;

const WRONG_FIELD = `const [order] = await modules.orders.list({ status: 'damaged' });
return modules.billing.refund({ orderId: order.id, amount: order.totalPrice, note: 'Damaged' });`;

/** Each is a user, a script, and the decision that its first approval gets, if any. */
const HISTORY = [
  ['priya', TRACK_LATE],
  ['marco', REFUND_DAMAGED, { approved: false, by: 'dana', reason: 'The customer asked for a replacement.' }],
  ['sam', REPORT],
  ['priya', APOLOGISE, { approved: true, by: 'dana', forRun: { maxCalls: 5 } }],
  ['sam', WRONG_FIELD],
  ['marco', TRACK_LATE],
  ['sam', REFUND_DAMAGED, { approved: true, by: 'lee', reason: 'The photos show the damage.' }],
  ['priya', TRACK_UNKNOWN],
  ['priya', REFUND_DAMAGED],
  ['marco', REPORT],
  ['marco', APOLOGISE],
];

export async function runHistory(executorFor) {
  for (const [user, script, decision] of HISTORY) {
    const executor = executorFor(user);
    const result = await executor.run(script);
    if (decision) await executor.resume(result.runId, { decisions: { [result.approvals[0].id]: decision } });
  }
}

/** Runs one more script that needs no approval, so that the list has something new to show. */
export function runAnother(executorFor) {
  const choices = HISTORY.filter(([, script]) => script === TRACK_LATE || script === REPORT);
  const [user, script] = choices[Math.floor(Math.random() * choices.length)];
  return executorFor(user).run(script);
}
