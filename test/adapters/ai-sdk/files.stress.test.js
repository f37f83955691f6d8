// Tests that `streamChat` sends a script's files to the browser, and never to the model.
import { describe, expect, it } from 'vitest';
import { send } from '../../agent/office.js';
import { answer, listParts, say, startChatApp } from './chat-app.js';
import { SDK_VERSIONS } from './versions.js';

const ATTACH = "attach({ name: 'a.txt', mimeType: 'text/plain', data: 'SEC' + 'RET' })";
const FILE = { id: expect.any(String), name: 'a.txt', mimeType: 'text/plain', data: btoa('SECRET') };

describe.each(SDK_VERSIONS)('an attached file, with the package $name', ({ name, mockClass }) => {
  it.each([
    ['at once', {}, ATTACH, () => {}],
    ['after an approval', {}, `${ATTACH}; ${send('ann')}`, (_app, chat) => answer(chat, { ann: true })],
    [
      'with the outcome of a background run',
      { whileWaiting: 'keep', canDecide: () => false },
      `${ATTACH}; ${send('ann')}`,
      async ({ executor, sessions }) => {
        const { runId, approvals } = await executor.inspect(JSON.parse(sessions.get('ann/chat')).background[0].runId);
        await executor.resume(runId, { decisions: { [approvals[0].id]: { approved: true } } });
      },
    ],
  ])('is a data part %s', async (_when, options, code, act) => {
    const files = [];
    const sdk = { ai: await import(name), Model: (await import(`${name}/test`))[mockClass] };
    const app = await startChatApp(sdk, { ...options, onFile: (file) => files.push(file) });
    const chat = await app.start(code);
    await act(app, chat);
    await say(chat);
    await say(chat);
    expect([listParts(chat, 'data-glovebox-file').map(({ data }) => data), files]).toEqual([[FILE], [FILE]]);
    expect(chat.messages).toHaveLength(6);
    expect(JSON.stringify(app.prompts)).not.toMatch(new RegExp(`SECRET|${FILE.data}`));
  });
});
