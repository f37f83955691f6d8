import { Client, type Tool as McpTool } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { emptyToolset, warningsOf, withTools } from '../../modules/assemble.js';
import { readToolResult } from '../../modules/tool-result.js';
import { type Module, TOOLSET, type Tool } from '../../modules/toolset.js';
import { fromJsonSchema } from '../../schema/json-schema.js';

export interface McpOptions {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  description?: string;
  trusted?: boolean;
}

export interface McpModule extends Module {
  close(): Promise<void>;
}

export async function connectMcp(name: string, options: McpOptions): Promise<McpModule> {
  const { command, args, env, description, trusted = false } = options;
  const empty = emptyToolset({ name, description, trusted, outputValidation: 'error' });
  const client = new Client({ name: 'glovebox', version: '0.1.0' });
  await client.connect(new StdioClientTransport({ command, args, env, stderr: 'ignore' }));
  const toolOf = (tool: McpTool): Tool => ({
    name: tool.name,
    description: tool.description,
    annotations: { ...tool.annotations },
    input: fromJsonSchema(tool.inputSchema, 'input'),
    output: tool.outputSchema && fromJsonSchema(tool.outputSchema, 'output'),
    async invoke(input, { signal }) {
      const params = { name: tool.name, arguments: input as Record<string, unknown> };
      return readToolResult(
        await client.callTool(params, { signal, toolDefinition: { ...tool, outputSchema: undefined } }),
      );
    },
  });
  const { tools } = await client.listTools();
  const toolset = withTools(
    empty,
    tools.map((tool) => [tool.name, () => toolOf(tool)]),
  );
  return { name, warnings: warningsOf(toolset), [TOOLSET]: () => toolset, close: () => client.close() };
}
