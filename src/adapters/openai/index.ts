// The entry point `glovebox/openai` exports an agent for the Responses API and for Chat Completions, and tools for a
// loop of your own on the Responses API.

export type { AttachedFile } from '../../agent/attached-files.js';
export type { DirectTool } from '../../agent/loop/direct-tools.js';
export type { AgentError, Usage } from '../../agent/loop/types.js';
export type { Session } from '../../agent/session.js';
export { runAgent, streamAgent } from './agent.js';
export type { ChatAgentEvent, ChatAgentOptions, ChatAgentResult, ChatPausedAgent } from './chat/types.js';
export { createTools, type OpenAITools, type ToolsOptions } from './responses/tools.js';
export type { AgentEvent, AgentOptions, AgentResult, PausedAgent } from './responses/types.js';
