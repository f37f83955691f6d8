// Provides the 'office' module and its executor, which the tests of the toolbox and of every adapter use.
import { createExecutor, createMemoryStore, defineModule, ModuleError } from 'glovebox';
import { z } from 'zod';

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** Returns `PNG` with another size in its header, in base64. */
export function createPng(width, height) {
  const bytes = Buffer.from(PNG, 'base64');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes.toString('base64');
}

/** Returns the script code that attaches images, which are in base64. */
export const attach = (...images) =>
  `await modules.office.attach({ blocks: ${JSON.stringify(images.map((data) => ({ type: 'image', mimeType: 'image/png', data })))} }); return 1`;

/** Returns the script code that sends a mail to someone. */
export const send = (to) => `await modules.office.send({ to: '${to}' })`;

/** Returns a session without its records of what the model has read, which have tests of their own. */
export const omitSeen = ({ seen: _seen, history: _history, shapes: _shapes, ...session }) => session;

/**
 * Creates the module and an executor. `sent` lists the recipients of the mails that were really sent.
 * `createOtherExecutor` makes a second executor with the same module and store, as a later request would.
 */
export function createOffice(options = {}) {
  const sent = [];
  const readOnly = { annotations: { readOnlyHint: true } };
  const module = defineModule('office')
    .registerFunction(
      'send',
      { description: 'Send a mail', inputSchema: { to: z.string(), subject: z.string().default('Hello') } },
      ({ to, subject }) => {
        if (to === 'nobody') return { success: false, error: 'No such person' };
        if (to === 'slow') throw ModuleError.timeout('send');
        return { number: sent.push(to), subject };
      },
    )
    .registerFunction('count', { ...readOnly, outputSchema: z.number() }, () => sent.length)
    .registerFunction('hang', readOnly, () => new Promise(() => {}))
    .registerTool('attach', { ...readOnly, inputSchema: { blocks: z.array(z.any()) } }, ({ blocks }) => ({
      content: blocks,
    }))
    .registerTool('photo', readOnly, () => ({ content: [{ type: 'image', mimeType: 'image/png', data: PNG }] }));
  const settings = { modules: [module], store: createMemoryStore(), ...options };
  const createOtherExecutor = (changes) => createExecutor({ ...settings, ...changes });
  return { sent, executor: createOtherExecutor(), createOtherExecutor, store: settings.store };
}
