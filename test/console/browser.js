// Serves a console on loopback, and opens it in Chromium.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { chromiumPath } from '../examples/chat-support.js';

export { chromiumPath };

/** Returns the console's URL. Its path is a deep one, as in a host's own app. */
export async function serve(fetch) {
  const server = createServer(toNodeHandler({ fetch }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/admin/glovebox`;
}

/** Returns a function that opens a page. Its test fails if the page throws, breaks its policy or asks another URL. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    const args = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map(
      (name) => `--disable-${name}`,
    );
    browser = await chromium.launch({ executablePath: chromiumPath, args });
  });
  afterAll(() => browser?.close());

  /** `user` is put in a cookie. With `null`, nobody is signed in. */
  return async function open(url, { user = 'dana', ...options } = {}) {
    const context = await browser.newContext(options);
    const { origin, pathname } = new URL(url);
    if (user) await context.addCookies([{ name: 'user', value: user, url: origin }]);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error));
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(origin + pathname) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return {
      page,
      button: (name) => page.getByRole('button', { name, exact: true }),
      /** Waits until the elements that match have these texts. */
      sees: (selector, expected) => expect.poll(() => page.locator(selector).allTextContents()).toEqual(expected),
      async findAccessibilityFaults() {
        await page.evaluate(axe.source);
        const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
        return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      },
    };
  };
}
