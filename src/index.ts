export type { Command, WrapCommand } from '../sandbox/host/child-process.js';
export { combinePolicies } from './call/combine-policies.js';
export { type GuardDataFlowOptions, guardDataFlow } from './call/data-flow/guard.js';
export { type AroundCall, askForWrites, type Policy, type ToolCall, type Verdict } from './call/policy.js';
export type { SavedScript } from './catalogue/saved-scripts.js';
export type { LearnedSchemas } from './catalogue/shapes/index.js';
export type { Limits } from './core/limits.js';
export type * from './core/result.js';
export { type Source, UNKNOWN_SOURCE } from './core/sources.js';
export {
  type CheckOptions,
  createExecutor,
  type Executor,
  type ExecutorOptions,
  type PausedRun,
  type ResumeOptions,
  type RunOptions,
} from './executor.js';
export type { ToolFilter } from './modules/filter-toolsets.js';
export * from './modules/index.js';
export { type CloseOptions, createPool, type Pool, type PoolOptions, type PoolStats } from './pool/pool.js';
export {
  type DeleteRunsOptions,
  deleteRuns,
  type ListedRun,
  type ListOptions,
  type ListRunsOptions,
  listRuns,
  type RunPage,
  type RunStatus,
} from './run/list-runs.js';
export { type EncryptStoreOptions, encryptStore } from './store/encryption.js';
export { createMemoryStore, type MemoryStoreOptions } from './store/memory.js';
export type {
  AppendOptions,
  LogItem,
  LogQuery,
  RunIndex,
  RunLog,
  SetOptions,
  Store,
  StoredStatus,
} from './store/store.js';
