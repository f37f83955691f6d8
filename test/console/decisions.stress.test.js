// Decisions in a real browser, while the list, the run or the browser itself changes under them.
import { once } from 'node:events';
import { formatRunLink } from 'glovebox/console';
import { describe, expect, test } from 'vitest';
import { chromiumPath, serve, useBrowser } from './browser.js';
import { createBank, createGate, pay } from './support.js';

describe.skipIf(!chromiumPath)('a decision in the page', () => {
  const open = useBrowser();
  const openInbox = async (handler) => open(`${await serve(handler)}#/approvals`);

  /** Serves the bank's console, and holds each decision until the gate opens. */
  function holdDecisions(bank) {
    const gate = createGate();
    const { handler } = createBank({
      store: bank.store,
      executorFor: (scope) => gate.wait().then(() => bank.executorFor(scope)),
    });
    return { gate, handler };
  }

  test.each([
    [{ approved: true, by: 'lee' }, 'Approvedlee decided first. The call was made.', ['ada:x']],
    [{ approved: true }, 'ApprovedSomebody else decided first. The call was made.', ['ada:x']],
    [{ approved: false, by: 'lee' }, expect.stringMatching(/^No longer waiting.*already been denied/), []],
  ])('says so if %j came first', async (decision, outcome, paid) => {
    const bank = createBank();
    const { runId, approvals } = await bank.run('ada', pay('x'));
    const { gate, handler } = holdDecisions(bank);
    const { button, sees } = await openInbox(handler);
    await button('Approve').click();
    await expect.poll(() => gate.waiting).toBe(1);
    await bank.executorFor('ada').resume(runId, { decisions: { [approvals[0].id]: decision } });
    gate.open();
    await sees('.outcome', [outcome]);
    expect(bank.paid).toEqual(paid);
  });

  test('is not made by a click on a button that a refresh has just moved', async () => {
    const bank = createBank();
    await bank.run('ada', pay('x'));
    const { page, button, sees } = await openInbox(bank.handler);
    await button('Approve').click({ trial: true });
    // A second card brings the toolbar, which pushes the first card down. The click is made in the page, so that it
    // comes straight after the move is painted, however busy the machine is.
    const moved = button('Approve').evaluate(async (element) => {
      const { top } = element.getBoundingClientRect();
      while (element.getBoundingClientRect().top === top) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      element.click();
    });
    await bank.run('bo', pay('y'));
    await moved;
    await button('Approve').last().click();
    await page.getByText('The call was made.').first().waitFor();
    await sees('.outcome', ['', 'ApprovedThe call was made.']);
    expect(bank.paid).toEqual(['bo:y']);
  });

  test('decided cards do not keep waiting ones out of the list', async () => {
    const bank = createBank();
    const payees = Array.from({ length: 60 }, (_, index) => `p${index}`);
    const code = `await Promise.all(${JSON.stringify(payees)}.map((to) => modules.bank.pay({ to })));`;
    const { runId, approvals } = await bank.run('ada', `${code} ${pay('next')}`);
    const { page, sees } = await open(formatRunLink(await serve(bank.handler), { runId, scope: 'ada' }));
    await page.getByText('25 of 60 are shown.').waitFor();
    const decisions = Object.fromEntries(approvals.map(({ id }) => [id, { approved: true }]));
    await bank.executorFor('ada').resume(runId, { decisions });
    await sees('.approval.open pre', [expect.stringContaining('"next"')]);
    expect(await page.locator('.approval').count()).toBe(26);
  });

  test('a batch is made by keyboard alone, and repeats the warnings of its inputs', async () => {
    const bank = createBank();
    await bank.run('ada', pay('a', 'b\u200b'));
    const { page, button, sees } = await openInbox(bank.handler);
    async function tabTo(locator) {
      await expect.poll(() => locator.isEnabled()).toBe(true);
      while (!(await locator.evaluate((element) => element === document.activeElement))) {
        await page.keyboard.press('Tab');
      }
    }
    await tabTo(page.getByLabel('Select all shown'));
    await page.keyboard.press('Space');
    await tabTo(button('Approve selected…'));
    for (let count = 0; count < 10; count++) await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await sees('dialog .notice', ['1 input has invisible characters, or a word that mixes alphabets.']);
    await tabTo(button('Approve 2 calls'));
    expect(bank.paid).toEqual([]);
    await page.keyboard.press('Enter');
    await sees('.outcome .badge', ['Approved', 'Approved']);
  });

  test('closing the tab stops no decision that was sent, and asks first if some of a batch were not', async () => {
    const bank = createBank();
    for (const scope of ['a', 'b', 'c', 'd']) await bank.run(scope, `await modules.bank.pay({ to: 'x' })`);
    const { gate, handler } = holdDecisions(bank);
    const { page, button } = await openInbox(handler);
    await page.getByLabel('Select all shown').check();
    await button('Approve selected…').click();
    await button('Approve 4 calls').click();
    await expect.poll(() => gate.waiting).toBe(3);

    const dialogs = [];
    page.on('dialog', (dialog) => dialogs.push(dialog.type()) && dialog.accept());
    await Promise.all([once(page, 'close'), page.close({ runBeforeUnload: true })]);
    expect(dialogs).toEqual(['beforeunload']);
    gate.open();
    await expect.poll(() => bank.paid.toSorted()).toEqual(['a:x', 'b:x', 'c:x']);
  });
});
