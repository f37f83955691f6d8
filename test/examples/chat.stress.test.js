// Tests the chat example in Chromium through restarts, double clicks and lost connections, and at a phone's width.
// With CHAT_SCREENSHOT=docs/images/chat.png, this also takes the screenshot that the README links to.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createMemoryStore } from 'glovebox';
import { describe, expect, it, onTestFinished } from 'vitest';
import { modules } from '../../examples/chat/modules.mjs';
import { reply } from '../../examples/chat/scripted-replies.mjs';
import {
  chromiumPath,
  connectApi,
  EMAIL,
  MARKUP,
  PHONE,
  REFUND,
  STATUS,
  startExample,
  startMarkupChat,
  startServer,
  useBrowser,
} from './chat-support.js';

const APPROVED = 'done, approved by Mia';
const REPEAT = expect.stringContaining('A repeat');
const SMALL_REFUND = 'Refunded $45 for F-101';
const LARGE_REFUND = 'Refunded $180 for F-102';

/** Starts a TCP proxy to the server, whose connections can be cut as a bad network would. */
async function startProxy(url) {
  const sockets = [];
  let isCut = false;
  const proxy = createServer((client) => {
    if (isCut) return client.destroy();
    const upstream = connect(new URL(url).port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.push(socket.on('error', () => {}));
    client.pipe(upstream).pipe(client);
  });
  function cut() {
    isCut = true;
    for (const socket of sockets.splice(0)) socket.destroy();
  }
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => (cut(), proxy.close()));
  return { url: `http://127.0.0.1:${proxy.address().port}`, cut, restore: () => (isCut = false) };
}

describe.skipIf(!chromiumPath)('the chat example, in Chromium', () => {
  const open = useBrowser();

  /** Starts the example, opens a customer's and a manager's page, and sends the customer's first message. */
  async function startChat(message, viewport) {
    const chat = await startExample();
    const [ada, mia] = await Promise.all([open(chat.url, 'ada', viewport), open(chat.url, 'mia', viewport)]);
    await ada.say(message);
    await mia.button(0, 'Approve').waitFor();
    return { chat, ada, mia };
  }

  it('brings back the thread and its approvals after a reload, and after the server is killed', async () => {
    const { chat, ada, mia } = await startChat(REFUND);
    const thread = await ada.texts('main > *');
    expect(thread).toHaveLength(3);
    async function reload() {
      await Promise.all([ada.page.reload(), mia.page.reload()]);
      await ada.sees('main > *', thread);
      await mia.sees('#summary', ['2 waiting']);
    }
    await reload();
    await chat.stop('SIGKILL');
    await chat.start();
    await reload();

    await mia.button(0, 'Approve').click();
    await mia.button(1, 'Approve').click();
    await ada.sees('h2 .status', ['done']);
    expect(chat.writes()).toEqual([SMALL_REFUND, LARGE_REFUND]);
    expect(await ada.say(STATUS)).toContain('I refunded F-101. I refunded F-102.');
  });

  it('finishes an approved write before it stops, and the open pages catch up', async () => {
    const { chat, ada, mia } = await startChat(EMAIL);
    const [exitCode] = await Promise.all([
      chat.nextWrite().then(() => chat.stop('SIGTERM')),
      mia.button(0, 'Approve').click(),
    ]);
    expect(exitCode).toBe(0);
    await chat.start();
    await mia.sees('.outcome', [APPROVED, '']);
    await ada.sees('li:has(.input) .status', [APPROVED, 'waiting']);
    expect(chat.writes()).toEqual(['Mailed ines@example.com']);
  });

  it('does not resend a write that a crash cut off, and says that it may have happened', async () => {
    const { chat, ada, mia } = await startChat(EMAIL);
    await Promise.all([chat.nextWrite().then(() => chat.stop('SIGKILL')), mia.button(0, 'Approve').click()]);
    await chat.start();
    await mia.sees('.outcome', ['may have happened, approved by Mia']);
    await ada.sees('h2 .status', ['failed']);
    await ada.say(EMAIL);
    await mia.sees('.warning', [REPEAT]);
    expect(chat.writes()).toEqual(['Mailed ines@example.com']);
  });

  it.each([
    ['a desktop', undefined],
    ['a phone', PHONE],
  ])('approves one card for a double click on %s, and keeps every card in place', async (_name, viewport) => {
    const { chat, mia } = await startChat(REFUND, viewport);
    await mia.sees('#summary', ['2 waiting']);
    const measureCards = () =>
      mia.page.locator('.approval').evaluateAll((cards) => cards.map((card) => card.getBoundingClientRect().toJSON()));
    const before = await measureCards();
    const { x, y } = await mia.button(0, 'Approve').boundingBox();
    await mia.page.mouse.dblclick(x + 5, y + 5);
    await mia.sees('.outcome', [APPROVED, '']);
    // The second click of a slow double click comes after the page has been updated.
    await mia.page.mouse.click(x + 5, y + 5);
    expect(await measureCards()).toEqual(before);

    await mia.button(1, 'Deny').click();
    await mia.sees('.outcome', [APPROVED, 'denied by Mia']);
    expect(chat.writes()).toEqual([SMALL_REFUND]);
  });

  it('completes an approved write when the connection is cut, catches up, and warns of a repeat', async () => {
    const chat = await startExample();
    const proxy = await startProxy(chat.url);
    const [ada, mia] = await Promise.all([open(chat.url, 'ada'), open(proxy.url, 'mia')]);
    await ada.say(EMAIL);
    await Promise.all([chat.nextWrite().then(proxy.cut), mia.button(0, 'Approve this and up to 20 more').click()]);
    await mia.sees('#notice:visible', [expect.stringContaining('The connection was lost.')]);
    await ada.sees('h2 .status', ['done']);

    proxy.restore();
    await mia.sees('.outcome', [APPROVED, APPROVED, APPROVED]);
    await mia.sees('#notice:visible', []);
    await ada.say(EMAIL);
    await mia.sees('.warning', [REPEAT]);
    expect(chat.writes()).toEqual(['ines', 'tomas', 'yuki'].map((name) => `Mailed ${name}@example.com`));
  });

  it('keeps each status true when the customer writes between two decisions, and warns of a repeat', async () => {
    const { chat, ada, mia } = await startChat(REFUND);
    await mia.button(0, 'Approve').click();
    await mia.sees('.outcome', [APPROVED, '']);
    await ada.say(STATUS);
    expect(await ada.say(REFUND)).toBe('That is already waiting for a manager.');
    await ada.sees('h2 .status', ['waiting for a manager', 'done', 'not run']);

    await mia.button(1, 'Deny').click();
    await ada.sees('h2 .status', ['done', 'done', 'not run']);
    await ada.say(REFUND);
    // The first refund was made and the second was denied, so only the first is a repeat.
    await mia.sees('.approval:not(.decided) .warning', [REPEAT, 'Over $100.']);
    expect(chat.writes()).toEqual([SMALL_REFUND]);
  });

  it('says that an answer was interrupted if its server never finished it, and keeps its approvals', async () => {
    const store = createMemoryStore();
    // The first server's model never answers after the script. The second server has only the store to go by.
    const stall = (input) => (input.at(-1).type === 'function_call_output' ? new Promise(() => {}) : reply(input));
    const first = await startServer({ modules, store, reply: stall });
    await connectApi(first.url, 'ada').post('messages', { text: REFUND });
    const { url } = await startServer({ modules, store, reply });
    await connectApi(url, 'ada').view('thread', ({ entries }) => entries[1]?.status === 'waiting');

    const [ada, mia] = await Promise.all([open(url, 'ada'), open(url, 'mia')]);
    await ada.sees('.user, h2 .status, .error', [REFUND, 'waiting for a manager', 'The answer was interrupted.']);
    await ada.say(REFUND);
    await mia.sees('.warning', ['Over $100.', REPEAT, REPEAT]);
  });

  it('covers no large refund with a bulk approval', async () => {
    const { chat, mia } = await startChat(REFUND);
    await mia.button(0, 'Approve this and up to 20 more').click();
    await mia.sees('.outcome', [APPROVED, '']);
    expect(await mia.texts('.approval:not(.decided) button')).toEqual(['Approve', 'Deny']);
    expect(chat.writes()).toEqual([SMALL_REFUND]);
  });

  it("fits a phone, says who was mailed, and shows no time that includes another call's", async () => {
    const { chat, ada, mia } = await startChat(EMAIL, PHONE);
    expect(await mia.texts('dt, dd')).toEqual(['to', 'ines@example.com', 'text', 'Your roses are late.']);
    const [fields, buttons] = await Promise.all(['dl', 'fieldset'].map((tag) => mia.page.locator(tag).boundingBox()));
    expect(buttons.y).toBeGreaterThanOrEqual(fields.y + fields.height);

    await mia.button(0, 'Approve this and up to 20 more').click();
    await ada.sees('li .status', [expect.stringMatching(/^\d+ ms$/), APPROVED, APPROVED, APPROVED]);
    await ada.sees(
      '.input',
      ['ines', 'tomas', 'yuki'].map((name) => expect.stringContaining(`to: ${name}@`)),
    );
    await ada.say(REFUND);
    await mia.sees('#summary', ['2 waiting']);

    await chat.stop('SIGKILL');
    for (const { page } of [ada, mia]) {
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
      await page.locator('#notice').waitFor();
      for (const top of [0, 10_000]) {
        await page.evaluate((top) => scrollTo(0, top), top);
        const { y, height } = await page.locator('#notice').boundingBox();
        expect(y >= 0 && y + height <= PHONE.height).toBe(true);
      }
    }
  });

  it('keeps what the user, the model and the tools wrote as text', async () => {
    const { url } = await startMarkupChat();
    const [ada, mia] = await Promise.all([open(url, 'ada'), open(url, 'mia')]);
    const markup = [expect.stringContaining(MARKUP)];
    await ada.say(MARKUP);
    await mia.button(0, 'Approve').click();
    for (const selector of ['.error', '.user', '.code', '.log', '.name', '.input', '.answer']) {
      await ada.sees(selector, markup);
    }
    for (const selector of ['h2', 'dd']) await mia.sees(selector, markup);
    for (const { page } of [ada, mia]) expect(await page.locator('img, b').count()).toBe(0);
  });

  it("signs in as another shop's users, who see nothing of the first", async () => {
    const { chat, mia } = await startChat(REFUND);
    const signIn = await open(chat.url, '');
    const [ben] = await Promise.all([signIn.page.waitForEvent('popup'), signIn.page.getByText('Ben').click()]);
    await ben.getByRole('button', { name: REFUND }).click();
    const omar = await open(chat.url, 'omar');
    await omar.sees('dd', ['H-201', '38']);
    await mia.sees('dd', ['F-101', '45', 'F-102', '180']);
  });

  it("shows the scene of the README's screenshot", async () => {
    const { ada, mia } = await startChat(REFUND, { width: 640, height: 850 });
    await ada.say(STATUS);
    await mia.button(0, 'Approve').click();
    await ada.sees('li:has(.input) .status', [APPROVED, 'waiting']);
    await mia.sees('.outcome', [APPROVED, '']);
    if (process.env.CHAT_SCREENSHOT) await saveSideBySide([ada.page, mia.page], process.env.CHAT_SCREENSHOT);
  });
});

async function saveSideBySide(pages, path) {
  const images = await Promise.all(pages.map((page) => page.screenshot()));
  const tags = images.map((image) => `<img src="data:image/png;base64,${image.toString('base64')}">`);
  const sheet = await pages[0].context().browser().newPage();
  await sheet.setContent(
    `<div style="display:flex;gap:2px;width:max-content;background:#9aa4b2">${tags.join('')}</div>`,
  );
  await sheet.locator('div').screenshot({ path });
}
