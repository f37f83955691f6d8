// The tools of a small shop's support team, and its policy. The tools only pretend: each waits a moment and answers.
import { setTimeout as sleep } from 'node:timers/promises';
import { defineModule, ModuleError } from 'glovebox';
import { z } from 'zod';

const Order = z.object({
  id: z.string(),
  email: z.string(),
  total: z.number(),
  status: z.enum(['shipped', 'late', 'damaged']),
});

const ORDERS = [
  { id: 'A-1041', email: 'mira.okafor@example.com', total: 42.5, status: 'shipped' },
  { id: 'A-1042', email: 'jon.alvarez@example.com', total: 189, status: 'damaged' },
  { id: 'A-1043', email: 'yuki.tanaka@example.com', total: 64.9, status: 'late' },
  { id: 'A-1044', email: 'lena.fischer@example.com', total: 27, status: 'damaged' },
  { id: 'A-1045', email: 'omar.haddad@example.com', total: 112.4, status: 'late' },
  { id: 'A-1046', email: 'ines.costa@example.com', total: 58, status: 'late' },
];

const annotations = { readOnlyHint: true };
const answer = (value) => sleep(20 + Math.random() * 70, value);

const orders = defineModule('orders')
  .registerFunction(
    'list',
    {
      description: 'Lists recent orders, newest first.',
      inputSchema: { status: Order.shape.status.optional() },
      outputSchema: z.array(Order),
      annotations,
    },
    ({ status }) => answer(ORDERS.filter((order) => order.status === (status ?? order.status))),
  )
  .registerFunction(
    'track',
    {
      description: 'Asks the carrier where an order is.',
      inputSchema: { id: z.string() },
      outputSchema: { depot: z.string(), daysLeft: z.number() },
      annotations,
    },
    async ({ id }) => {
      const order = await answer(ORDERS.find((each) => each.id === id));
      if (!order) throw ModuleError.apiError(`The carrier has no parcel for order ${id}.`);
      return { depot: 'Rotterdam', daysLeft: order.status === 'late' ? 4 : 1 };
    },
  );

const billing = defineModule('billing').registerFunction(
  'refund',
  {
    description: "Refunds an order to the customer's card.",
    inputSchema: { orderId: z.string(), amount: z.number().positive().describe('In euros.'), note: z.string() },
    outputSchema: { refundId: z.string() },
  },
  ({ orderId }) => answer({ refundId: `R-${orderId.slice(2)}` }),
);

const mail = defineModule('mail').registerFunction(
  'send',
  {
    description: 'Sends an email from the support address.',
    inputSchema: { to: z.string(), subject: z.string(), body: z.string() },
    outputSchema: { queued: z.boolean() },
  },
  () => answer({ queued: true }),
);

export const modules = [orders, billing, mail];

export function policy({ module, input }) {
  if (module === 'billing' && input.amount > 50) return { ask: 'Refunds over €50 need a second person.' };
  return module === 'mail' ? { ask: 'This email goes to a customer.' } : 'allow';
}
