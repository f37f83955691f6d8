export type { Command, WrapCommand } from '../sandbox/process/child.js';
export {
  createExecutor,
  type Executor,
  type ExecutorOptions,
  type ResumeOptions,
  type RunOptions,
} from './executor.js';
export type { Limits } from './limits.js';
export * from './modules/index.js';
export { type AroundCall, askForWrites, type Policy, type ToolCall, type Verdict } from './policy.js';
export { createPool, type Pool, type PoolOptions, type PoolStats } from './pool/pool.js';
export type * from './result.js';
export { createMemoryStore, type MemoryStoreOptions } from './store/memory.js';
export type { SetOptions, Store } from './store/store.js';
