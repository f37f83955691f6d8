// The entry point `glovebox/ai-sdk` relies on the object shapes that AI SDK 6 and 7 share, and imports neither version.
export type { AttachedFile } from '../../agent/attached-files.js';
export type { Session } from '../../agent/session.js';
export type { ApprovalDescriptor } from './chat/approval-parts.js';
export type { ChatSession } from './chat/chat-session.js';
export type { ChatOptions, ChatTurn } from './chat/options.js';
export type { ChatDataParts } from './chat/run-parts.js';
export { streamChat } from './chat/stream-chat.js';
export { type FromToolsOptions, moduleFromTools } from './module.js';
export { type AiSdkTools, createTools, type ToolEvent, type ToolsOptions } from './tools.js';
