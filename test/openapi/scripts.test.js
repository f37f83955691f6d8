// Runs scripts against REST APIs, through the real checker and sandbox.
import { askForWrites, createExecutor } from 'glovebox';
import { expect, test } from 'vitest';
import { approveAll, valueIn } from '../support/scripts.js';
import { content, INTEGER, object, parameter, ref, returns, STRING, sendJson, startApi } from './support.js';

const root = {
  security: [{ token: [] }],
  components: {
    securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    schemas: { Issue: object({ title: STRING, parent: ref('Issue') }, ['title']) },
  },
};
const OPERATIONS = {
  'GET /issues': {
    operationId: 'list',
    parameters: [parameter('query', 'page', INTEGER)],
    ...returns({ type: 'array', items: ref('Issue') }),
  },
  'POST /issues': {
    operationId: 'create',
    parameters: [parameter('header', 'Idempotency-Key', STRING, { required: true })],
    requestBody: { required: true, ...content(ref('Issue')) },
    ...returns(ref('Issue')),
  },
  'GET /file': {
    operationId: 'file',
    parameters: [parameter('query', 'type')],
    ...returns({ format: 'binary' }, '*/*'),
  },
};

function handle({ url, method, text }, response) {
  const query = new URLSearchParams(url.split('?')[1]);
  const page = Number(query.get('page') ?? 1);
  if (method === 'POST') sendJson(response, 201, JSON.parse(text));
  else if (query.has('type')) response.writeHead(200, { 'content-type': query.get('type') }).end(Buffer.from([0, 255]));
  else sendJson(response, 200, [{ title: `Issue ${page}` }], page < 3 && { link: `<?page=${page + 1}>; rel="next"` });
}

async function start(apiOptions, executorOptions) {
  const api = await startApi(OPERATIONS, { root, handle, ...apiOptions });
  return { ...api, executor: createExecutor({ modules: [api.module], ...executorOptions }) };
}

test('a script reads a body, and follows Link headers, with no complaint from the check', async () => {
  const result = await (await start()).executor.run(`
    const titles = (await modules.api.list()).map((issue) => issue.title);
    for (const issue of await modules.api.list({ page: 3 })) titles.push(issue.title);
    let page = await modules.api.list({ withResponse: true });
    while (page.next) {
      page = await modules.api.list(page.next);
      titles.push(...page.body.map((issue) => issue.title));
    }
    return titles;`);
  expect([valueIn(result), result.warnings]).toEqual([['Issue 1', 'Issue 3', 'Issue 2', 'Issue 3'], []]);
});

test.each([
  ['return (await modules.api.list())[0].titel', 'unknown_field'],
  ['return (await modules.api.list()).map((issue) => issue.parent?.titel)', 'unknown_field'],
  ['return (await modules.api.list({ withResponse: true })).body[0].titel', 'unknown_field'],
  ["return (await modules.api.create({ body: { title: 'a' } })).titel", 'unknown_field'],
  ['await modules.api.list({ pgae: 1 })', 'unknown_argument'],
  ['await modules.api.create({ body: { title: 1 } })', 'invalid_argument'],
  ['await modules.api.create({})', 'missing_argument'],
])('the check refuses %s', async (script, code) => {
  expect(await (await start()).executor.check(script)).toMatchObject([{ severity: 'error', code }]);
});

test.each([
  [{}, ['list', 'create']],
  [{ trusted: true }, ['create']],
  [{ annotations: { create: { readOnlyHint: true } } }, ['list']],
])('with %j, a person is asked about %j', async (options, asked) => {
  const { executor } = await start(options, { policy: askForWrites });
  const paused = await executor.run(
    `await Promise.all([modules.api.list(), modules.api.create({ body: { title: 'a' } })])`,
  );
  expect(paused.approvals.map(({ tool }) => tool)).toEqual(asked);
  valueIn(await executor.resume(paused.runId, approveAll(paused)));
});

test("each user's executor sends their own secret, and a write sends the call's idempotency key", async () => {
  const { module, requests } = await start();
  const keys = [];
  const policy = ({ idempotencyKey }) => (keys.push(idempotencyKey), 'allow');
  for (const token of ['ann', 'bob']) {
    const executor = createExecutor({ modules: [module], secrets: { api: { token } }, policy });
    valueIn(await executor.run(`await modules.api.create({ body: { title: 'a' } })`));
  }
  expect(requests.map(({ headers }) => [headers.authorization, headers['idempotency-key']])).toEqual([
    ['Bearer ann', keys[0]],
    ['Bearer bob', keys[1]],
  ]);
});

test('binary results go to attachments', async () => {
  const { executor } = await start();
  const result = await executor.run(
    `return [await modules.api.file({ type: 'image/png' }), await modules.api.file({ type: 'application/pdf' })]`,
  );
  expect(valueIn(result)).toEqual([
    { mimeType: 'image/png', bytes: 2 },
    { mimeType: 'application/pdf', bytes: 2 },
  ]);
  expect(result.attachments).toMatchObject([
    { type: 'image', mimeType: 'image/png', data: 'AP8=' },
    { type: 'resource', resource: { mimeType: 'application/pdf', blob: 'AP8=' } },
  ]);
});

test('by default, results that break the document reach the script, with one short warning', async () => {
  const { executor } = await start({
    handle: (_, response) => sendJson(response, 200, Array(30).fill({ title: null })),
  });
  const result = await executor.run('await modules.api.list(); return (await modules.api.list({ page: 2 })).length');
  expect(valueIn(result)).toBe(30);
  expect(result.warnings).toMatchObject([
    { code: 'invalid_output', message: expect.stringMatching(/^.{0,80}result\[0\].title: .{0,50}$/) },
  ]);
});

test('a tool gets one warning, however many ways its results are wrong', async () => {
  const bodies = [[{ title: null }], [{}], 'text', {}];
  const { executor } = await start({ handle: (_, response) => sendJson(response, 200, bodies.shift()) });
  const result = await executor.run(`for (const page of [1, 2, 3]) await modules.api.list({ page });
    await modules.api.create({ body: { title: 'a' } });`);
  expect(result.warnings.map(({ message }) => /list|create/.exec(message)[0])).toEqual(['list', 'create']);
});

test('a read does not wait for a Retry-After that would outlast its run', async () => {
  const handle = (_, response) => sendJson(response, 429, 'slow', { 'retry-after': 8 });
  const { executor, requests } = await start({ handle }, { limits: { timeoutMs: 8000 } });
  const result = await executor.run('return modules.api.list().catch((error) => error.metadata)');
  expect([valueIn(result), requests.length]).toEqual([{ status: 429, retryAfter: 8 }, 1]);
});

test('a run that ends closes its request', async () => {
  const controller = new AbortController();
  let isClosed = false;
  const { executor } = await start({
    handle(_, response) {
      response.on('close', () => (isClosed = true));
      controller.abort();
    },
  });
  expect((await executor.run('await modules.api.list()', { signal: controller.signal })).error.kind).toBe('aborted');
  await expect.poll(() => isClosed).toBe(true);
});
