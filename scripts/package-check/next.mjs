// The package check's Next.js case. It builds a standalone server, moves it away from its project as a Docker image
// would, and has it run a script, serve the gateway and serve the console. So only the files that Next.js traced are there.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

const HOST = '127.0.0.1';
const TIMEOUT_MS = 60_000;

const CONFIG = "export default { output: 'standalone', serverExternalPackages: ['glovebox'] };";
// One schema is zod and one is JSON Schema, because the validator for JSON Schema is loaded only at its first use.
const ROUTE = `import { createExecutor, defineModule } from 'glovebox';
  import { z } from 'zod';

  const schemas = { inputSchema: { n: z.number() }, outputSchema: { type: 'number' } };
  const maths = defineModule('maths').registerFunction('double', schemas, ({ n }) => n * 2);

  export async function POST(request) {
    return Response.json(await createExecutor({ modules: [maths] }).run(await request.text()));
  }`;
const GATEWAY_ROUTE = `import { createExecutor, createMemoryStore } from 'glovebox';
  import { createHttpGateway } from 'glovebox/gateway';

  const store = createMemoryStore();
  const executorFor = ({ id }) => createExecutor({ modules: [], store, scope: id });
  export const POST = createHttpGateway({ store, executorFor, authenticate: () => ({ id: 'ann' }) }).fetch;`;
const CONSOLE_ROUTE = `import { createMemoryStore } from 'glovebox';
  import { createConsole } from 'glovebox/console';

  const handleConsole = createConsole({ store: createMemoryStore(), authenticate: () => ({ id: 'kim', role: 'viewer' }) });
  export { handleConsole as GET, handleConsole as POST };`;
const SCRIPT = 'return await modules.maths.double({ n: 21 });';

export async function checkNextStandalone(project, tarball) {
  project.run('npm', ['install', 'next', 'react', 'react-dom', 'zod', tarball]);
  project.write('next.config.mjs', CONFIG);
  project.write('app/run/route.js', ROUTE);
  project.write('app/mcp/route.js', GATEWAY_ROUTE);
  project.write('app/admin/route.js', CONSOLE_ROUTE);
  project.run('npx', ['next', 'build']);

  const moved = `${project.folder}-moved`;
  renameSync(join(project.folder, '.next/standalone'), moved);
  rmSync(project.folder, { recursive: true });

  const port = await findFreePort();
  const server = spawn(process.execPath, ['server.js'], {
    cwd: moved,
    env: { ...project.env, HOSTNAME: HOST, PORT: String(port) },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const closed = once(server, 'close');
  try {
    const origin = `http://${HOST}:${port}`;
    const response = await postWhenListening(`${origin}/run`, SCRIPT);
    assert.equal(response.status, 200);
    const result = await response.json();
    assert.equal(result.value, 42, JSON.stringify(result));
    assert.match(await runThroughGateway(`${origin}/mcp`, 'return 6 * 7'), /Result: 42/);
    assert.match(await (await fetch(`${origin}/admin`)).text(), /<title>Glovebox<\/title>/);
  } finally {
    server.kill('SIGKILL');
    await closed;
  }
}

async function runThroughGateway(url, code) {
  const client = new Client({ name: 'check', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  const { content } = await client.callTool({ name: 'run_typescript', arguments: { code } });
  await client.close();
  return content[0].text;
}

async function findFreePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function postWhenListening(url, body) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  for (;;) {
    try {
      return await fetch(url, { method: 'POST', body, signal });
    } catch (error) {
      if (error.cause?.code !== 'ECONNREFUSED') throw error;
      await sleep(200);
    }
  }
}
