// The entry point `glovebox/anthropic` exports an agent for Anthropic's Messages API, and tools for a loop of your own.

export type { AttachedFile } from '../../agent/attached-files.js';
export type { DirectTool } from '../../agent/loop/direct-tools.js';
export type { AgentError, Usage } from '../../agent/loop/types.js';
export type { Session } from '../../agent/session.js';
export type { ToolboxOptions as ToolsOptions } from '../../agent/toolbox.js';
export { runAgent, streamAgent } from './agent.js';
export { type AnthropicTools, createTools } from './tools.js';
export type { AgentEvent, AgentOptions, AgentResult, PausedAgent } from './types.js';
