// The console's page, in a real browser.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { createMemoryStore, defineModule, encryptStore, ModuleError } from 'glovebox';
import { formatRunLink } from 'glovebox/console';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { resolveExample } from '../examples/programs.js';
import { chromiumPath, serve, useBrowser } from './browser.js';
import { createBank, pay } from './support.js';

const MARKUP = '<img src=/x onerror=alert(1)><b>bold</b>';

describe.skipIf(!chromiumPath)('the page', () => {
  const open = useBrowser();

  async function openRun(bank, code, options) {
    const { runId } = await bank.run('ada', code);
    return open(formatRunLink(await serve(bank.handler), { runId, scope: 'ada' }), options);
  }

  test('signs in with a token, keeps the link that was opened, and signs out', async () => {
    const { page, button, sees } = await openRun(createBank(), pay('x'), { user: null });
    await page.getByLabel('Token').fill('wrong');
    await page.keyboard.press('Enter');
    await page.getByText('The token was not accepted').waitFor();
    await page.getByLabel('Token').fill(' vic ');
    await page.keyboard.press('Enter');
    await sees('.approvals > .notice', ['You are a viewer. Only an approver can decide.']);
    expect(await button('Approve').count()).toBe(0);
    await button('Sign out').click();
    await sees('h1', ['Sign in']);
  });

  test('takes a token from a link, and removes it from the address', async () => {
    const { page, sees } = await open(`${await serve(createBank().handler)}#token=lee`, { user: null });
    await sees('.identity bdi', ['lee']);
    expect(page.url()).not.toContain('lee');
  });

  test('lists runs as they come, filters them, and says when it is out of date', async () => {
    const bank = createBank();
    let isDown = false;
    const { page, sees } = await open(
      await serve((request) => (isDown ? new Response('', { status: 502 }) : bank.handler(request))),
    );
    await sees('.empty h2', ['No runs yet']);
    await bank.run('ada', 'return modules.bank.balance({ n: 1 })');
    await bank.run('bo', pay('x'));
    await sees('tbody .badge', ['Waiting', 'Succeeded']);
    await page.getByLabel('Tool').fill('balance');
    await sees('tbody .badge', ['Succeeded']);
    await page.getByLabel('User').fill('bo');
    await sees('.empty h2', ['No runs match']);
    isDown = true;
    await page.getByText('HTTP 502').waitFor();
    isDown = false;
    await sees('[role=alert]', []);
  });

  test('says that runs cannot be read without their key, and not that there are none', async () => {
    const store = createMemoryStore();
    await createBank({ store: encryptStore(store, { encryptionKey: randomBytes(32) }) }).run('ada', pay('x'));
    const warn = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warn.mockRestore());
    const { page, sees } = await open(await serve(createBank({ store }).handler));
    for (const name of ['Runs', 'Approvals']) {
      await page.getByRole('link', { name }).click();
      await sees('h1', [name]);
      await sees('main :is(.notice, .empty)', [expect.stringMatching(/leaves out 1 run .* encryption key/)]);
    }
    expect(warn).not.toHaveBeenCalled();
  });

  test("marks a thrown error's line with its message", async () => {
    const { sees } = await openRun(createBank(), `throw new Error('Too little')`);
    await sees('.note', ['Error Too little']);
  });

  test('a double click decides one approval, and a held key does too', async () => {
    const bank = createBank();
    await bank.run('ada', `await modules.bank.pay({ to: 'first' }); await modules.bank.pay({ to: 'next' })`);
    await bank.run('bo', pay('other'));
    const { page, button, sees } = await open(`${await serve(bank.handler)}#/approvals`);
    await button('Approve').first().dblclick({ delay: 150 });
    await sees('.outcome', ['ApprovedThe call was made.', '', '']);
    await page.mouse.down();
    await page.mouse.up();
    expect(bank.paid).toEqual(['ada:first']);

    await button('Approve').first().click({ trial: true });
    await button('Approve').first().focus();
    for (let count = 0; count < 20; count++) await page.keyboard.down('Enter');
    await sees('.outcome .badge', ['Approved', 'Approved']);
    expect(bank.paid).toEqual(['ada:first', 'bo:other']);
  });

  test('decides a batch across runs, and leaves out what arrived after it was chosen', async () => {
    const bank = createBank();
    await bank.run('ada', pay('a', 'b'));
    await bank.run('bo', pay('c'));
    const { page, button, sees } = await open(`${await serve(bank.handler)}#/approvals`);
    await page.getByLabel('Select all shown').check();
    await button('Approve selected…').click();
    await bank.run('cy', pay('late'));
    await page.getByText('"late"').waitFor();
    await button('Approve 3 calls').dblclick();
    await sees('.outcome .badge', ['Approved', 'Approved', 'Approved']);
    expect(bank.paid.sort()).toEqual(['ada:a', 'ada:b', 'bo:c']);
  });

  test('approves the rest of a run up to a number, denies with a reason, and shows who did', async () => {
    const bank = createBank();
    const { page, button, sees } = await openRun(bank, pay('a', 'b', 'c'));
    await button('Rest of run…').first().click();
    await page.getByLabel('Limit on later calls').fill('1');
    await button('Approve the rest of the run').click();
    await sees('.outcome .badge', ['Approved', 'No longer waiting']);
    await button('Deny…').click();
    await page.getByLabel('Reason').fill('Too much');
    await button('Deny 1 call').click();
    await sees('.decision > :first-child', [
      expect.stringMatching(/^Approved by dana for the rest of the run, up to 1 more call$/),
      'Denied by dana: Too much',
    ]);
    expect(bank.paid).toEqual(['ada:a', 'ada:b']);
  });

  test('shows the exact input, with invisible characters as escapes', async () => {
    const to = 'a\u202eb\u200b\u{e0041}\u00a0\\u202e  c';
    const { page, sees } = await openRun(createBank(), pay(to, 'p\u0430ypal'));
    await sees('.approval mark', ['\\u202e', '\\u200b\\udb40\\udc41\\u00a0']);
    await sees('.approval .notice', [expect.stringContaining('invisible'), expect.stringContaining('mixes alphabets')]);
    expect(JSON.parse(await page.locator('.approval pre').first().innerText())).toEqual({ to });
  });

  test('a very long input cannot be approved until all of it is shown', async () => {
    const { page, button } = await openRun(createBank(), `await modules.bank.pay({ to: 'x '.repeat(1e5) + 'END' })`);
    await button('Show the whole input').waitFor();
    await page.waitForTimeout(700);
    expect(await button('Approve').isEnabled()).toBe(false);
    await button('Show the whole input').click();
    expect(JSON.parse(await page.locator('.approval pre').textContent()).to).toBe(`${'x '.repeat(1e5)}END`);
    await expect.poll(() => button('Approve').isEnabled()).toBe(true);
  });

  test('markup stays text everywhere, an error is marked, and an SVG file is only saved', async () => {
    const evil = defineModule(MARKUP).registerFunction(
      'post',
      { description: MARKUP, inputSchema: { text: z.string() } },
      () => {
        throw ModuleError.apiError(MARKUP);
      },
    );
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>';
    const bank = createBank({ modules: [evil] });
    await bank.run(
      MARKUP,
      `const text = '${MARKUP}'; console.log(text);\r
attach({ name: 'a.svg', mimeType: 'image/svg+xml', data: '${svg}' });\r
await modules['${MARKUP}'].post({ text });`,
    );
    const { page, button, sees } = await open(await serve(bank.handler));
    const countInjected = () => page.locator('main :is(img, b, svg, iframe)').count();
    await page.locator('.row-link').click();
    await page.locator('.call summary').click();
    await sees('.call .notice bdi', [expect.stringContaining(MARKUP)]);
    await sees('.log bdi', [MARKUP]);
    await sees('.file pre', [svg]);
    await sees('.line.error', [`await modules['${MARKUP}'].post({ text });`]);
    expect(await countInjected()).toBe(0);
    const [download] = await Promise.all([page.waitForEvent('download'), button('Download').click()]);
    expect([download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]).toEqual(['a.svg', svg]);

    await page.getByRole('link', { name: 'Tools' }).click();
    await page.locator('.tool summary').last().click();
    await sees('.tool pre', [expect.stringContaining(MARKUP)]);
    expect(await countInjected()).toBe(0);
  });

  test("another origin cannot decide with the user's cookie, even where the host allows it by CORS", async () => {
    const bank = createBank();
    const { runId, approvals } = await bank.run('ada', pay('x'));
    const statuses = [];
    const url = await serve(async (request) => {
      const response = request.method === 'OPTIONS' ? new Response() : await bank.handler(request);
      if (request.method === 'POST') statuses.push([request.headers.get('Cookie'), response.status]);
      response.headers.set('Access-Control-Allow-Origin', request.headers.get('Origin'));
      response.headers.set('Access-Control-Allow-Credentials', 'true');
      response.headers.set('Access-Control-Allow-Headers', 'X-Glovebox-Console');
      return response;
    });
    const other = await (await open(url)).page.context().newPage();
    await other.goto(await serve(() => new Response('Another site')));
    const body = JSON.stringify({ runId, scope: 'ada', decisions: { [approvals[0].id]: { approved: true } } });
    for (const headers of [{}, { 'X-Glovebox-Console': '1' }]) {
      const init = { method: 'POST', credentials: 'include', body, headers };
      await other.evaluate(([target, options]) => fetch(target, options).then(() => {}), [`${url}?api=decide`, init]);
    }
    expect(statuses).toEqual(Array(2).fill(['user=dana', 403]));
    expect(bank.paid).toEqual([]);
  });

  test('finishes a run whose host stopped', async () => {
    // The second store gets the first one's checkpoint, and neither its lease nor any later save.
    const [first, store] = [createMemoryStore(), createMemoryStore()];
    const append = async (key, header, options) => {
      if (options.version === 0) await store.log.append(key, header, options);
      return first.log.append(key, header, options);
    };
    const modules = [defineModule('notes').registerFunction('add', {}, () => 1)];
    const dying = createBank({ modules, store: { ...first, writeAhead: true, log: { ...first.log, append } } });
    await dying.run('ada', 'await modules.notes.add().catch(() => {}); return "finished"');
    const { page, button, sees } = await open(
      `${await serve(createBank({ modules, store }).handler)}#/runs?tool=notes`,
    );
    await sees('tbody .badge', ['Interrupted']);
    await page.locator('.row-link').click();
    await button('Resume').click();
    await sees('.heading .badge', ['Succeeded']);
    await sees('.call .badge', ['Unknown']);
  });

  test('shows 5,000 calls a page at a time', async () => {
    const code = 'await Promise.all(Array.from({ length: 5000 }, (_, n) => modules.bank.balance({ n })))';
    const { page, button, sees } = await openRun(createBank(), code);
    await button('Last').click();
    await page.locator('.call summary').last().click();
    await sees('.call pre', [expect.stringContaining('4999'), expect.stringContaining('9998')]);
    expect(await page.locator('.call').count()).toBe(50);
    await page.getByLabel('Find a call').fill(':1234}');
    await sees('.call .preview', ['{"n":1234}']);
  });

  test.each([
    ['light', 1200],
    ['dark', 360],
  ])('every page of the demo is accessible and fits, in %s at %i pixels', async (colorScheme, width) => {
    const child = spawn(process.execPath, [resolveExample('console/main.mjs')], {
      env: { PORT: '0' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => child.kill());
    const [line] = await once(createInterface(child.stdout), 'line');
    const view = await open(line.slice('Open '.length), { user: null, colorScheme, viewport: { width, height: 700 } });
    const { page } = view;
    for (const [link, content] of [
      ['nav a >> nth=0', 'table'],
      ['tr:has-text("Failed") a >> nth=0', '.line.error'],
      ['nav a >> nth=1', '.approval >> nth=0'],
      ['nav a >> nth=2', '.tool >> nth=0'],
    ]) {
      await page.locator(link).press('Enter');
      await page.locator(content).waitFor();
      expect(await view.findAccessibilityFaults()).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    }
  });
});
