import type { SavedScripts } from '../catalogue/saved-scripts.js';
import type { RunEvent } from '../core/result.js';
import type { ModuleContext, Secrets } from '../modules/extra.js';
import type { Toolset } from '../modules/toolset.js';
import { didYouMean } from '../util/suggest.js';
import type { AroundCall, Policy } from './policy.js';

/** What the host supplies to one `run` or `resume`. None of it is stored, or sent to a worker. */
export interface RunContext {
  toolsets: readonly Toolset[];
  /** Lists the names of a module's tools, with those that the executor's filter hides. */
  listModuleTools(module: string): string[];
  savedScripts: SavedScripts | undefined;
  scope: string | undefined;
  locals: unknown;
  context: ModuleContext;
  secrets: Readonly<Record<string, Secrets | undefined>> | undefined;
  policy: Policy | undefined;
  aroundCall: AroundCall | undefined;
  signal: AbortSignal | undefined;
  emit: ((event: RunEvent) => void) | undefined;
}

/** Lists what the model is told of, and what its script is checked against. */
export function listDeclaredToolsets(
  toolsets: readonly Toolset[],
  saved: SavedScripts | undefined,
): readonly Toolset[] {
  return saved ? [...toolsets, saved.toolset] : toolsets;
}

export function findToolset(toolsets: readonly Toolset[], module: string): Toolset | undefined {
  return toolsets.find(({ name }) => name === module);
}

export function describeUnknownModule(name: string, toolsets: readonly Toolset[]): string {
  const names = toolsets.map((toolset) => toolset.name);
  return `There is no module '${name}'.${didYouMean(name, names)}`;
}
