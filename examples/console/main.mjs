// Serves the console on demo data, which is kept in memory. Run it with `npm run console`. PORT chooses the port.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createExecutor, createMemoryStore } from 'glovebox';
import { createConsole } from 'glovebox/console';
import { modules, policy } from './modules.mjs';
import { runAnother, runHistory } from './runs.mjs';

const DAY_MS = 24 * 60 * 60 * 1000;
const NEW_RUN_EVERY_MS = 20_000;

const store = createMemoryStore();
const executorFor = (scope) => createExecutor({ modules, policy, store, scope, history: { keepMs: DAY_MS } });

const handler = createConsole({
  store,
  executorFor,
  // The demo's tools only pretend, so anybody on this machine may approve. A real app checks a cookie or a token here.
  authenticate: ({ url }) =>
    ['localhost', '127.0.0.1'].includes(new URL(url).hostname) ? { id: 'dana', role: 'approver' } : undefined,
  servers: () => [{ name: 'warehouse', status: 'down', message: 'The connection was refused.' }],
});

await runHistory(executorFor);
setInterval(() => runAnother(executorFor), NEW_RUN_EVERY_MS);

const port = Number(process.env.PORT ?? 4100);
const server = createServer(toNodeHandler({ fetch: handler }));
await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
  console.error(`The console cannot listen on port ${port} (${error.code}). Set PORT to choose another.`);
  process.exit(1);
});
console.log(`Open http://127.0.0.1:${server.address().port}`);
