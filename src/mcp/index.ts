// glovebox/mcp: MCP servers as modules.
export { connectMcp, type McpModule, type McpOptions } from './client/connect.js';
