// An MCP server on loopback whose one tool gives a fixed result. It shares the measured thread, so the result is
// serialised beforehand.
import { once } from 'node:events';
import { createServer } from 'node:http';

const INITIALIZED = {
  protocolVersion: '2025-06-18',
  capabilities: { tools: {} },
  serverInfo: { name: 'm', version: '1' },
};

export async function startServer(toolResult) {
  const results = { initialize: INITIALIZED, 'tools/list': { tools: [{ name: 'f' }] }, 'tools/call': toolResult };
  const bodies = new Map(
    Object.entries(results).map(([method, result]) => [method, Buffer.from(JSON.stringify(result))]),
  );
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = JSON.parse(Buffer.concat(await request.toArray()));
    if (id === undefined) return response.writeHead(202).end();
    response.setHeader('content-type', 'application/json');
    response.write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"${bodies.has(method) ? 'result' : 'error'}":`);
    response.write(bodies.get(method) ?? '{"code":-32601,"message":"Method not found"}');
    response.end('}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, close: () => server.close() };
}
