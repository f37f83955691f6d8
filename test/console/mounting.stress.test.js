// The console in the frameworks that the guide names, and in a host's bundle.
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { build } from 'esbuild';
import express from 'express';
import { createMemoryStore } from 'glovebox';
import { Hono } from 'hono';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/processes.js';
import { createFolder } from '../support/stores.js';
import { createBank, pay } from './support.js';

async function mountInExpress(handler, ...middleware) {
  const handle = toNodeHandler({ fetch: handler });
  const app = express().all('/admin/runs', ...middleware, (req, res) => handle(req, res, req.body));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (path, init) => fetch(`http://127.0.0.1:${server.address().port}${path}`, init);
}

test.each([
  ['Express', (handler) => mountInExpress(handler)],
  ['Express with a body parser', (handler) => mountInExpress(handler, express.json())],
  ['Hono', (handler) => new Hono().all('/admin/runs', (c) => handler(c.req.raw)).request],
])('%s serves the page and takes a decision', async (_name, mount) => {
  const bank = createBank();
  const request = await mount(bank.handler);
  const { runId, approvals } = await bank.run('ada', pay('x'));
  expect(await (await request('/admin/runs')).text()).toContain('<title>Glovebox</title>');
  await request('/admin/runs?api=decide', {
    method: 'POST',
    headers: { 'X-Glovebox-Console': '1', 'Content-Type': 'application/json', Cookie: 'user=dana' },
    body: JSON.stringify({ runId, scope: 'ada', decisions: { [approvals[0].id]: { approved: true } } }),
  });
  expect(bank.paid).toEqual(['ada:x']);
});

test('a bundle that is far from the package serves the same page', async () => {
  const folder = createFolder();
  onTestFinished(folder.remove);
  const outfile = join(folder.path, 'app.mjs');
  const banner = { js: `const require = (await import('node:module')).createRequire(import.meta.url);` };
  const external = ['isolated-vm', 'esbuild', 'typescript'];
  const entryPoints = [join(ROOT, 'dist/console.js')];
  await build({ entryPoints, outfile, banner, external, bundle: true, platform: 'node', format: 'esm' });
  const { createConsole } = await import(pathToFileURL(outfile));
  const handlers = [createConsole({ store: createMemoryStore(), authenticate() {} }), createBank().handler];
  const [bundled, plain] = await Promise.all(handlers.map((handle) => handle(new Request('http://a.test/'))));
  expect(await bundled.text()).toBe(await plain.text());
});
