// The entry point `glovebox/agent` offers the toolbox to any model or framework.
export type { AttachedFile } from './attached-files.js';
export { type AgentToolbox, type CallOptions, createToolbox, type ToolboxAnswer } from './create-toolbox.js';
export type { Session } from './session.js';
export type { ToolDefinition } from './tool-definitions.js';
export type { ToolboxOptions } from './toolbox-options.js';
