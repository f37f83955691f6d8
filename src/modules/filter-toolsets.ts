// Hides tools from one executor. Everything else works from its toolsets, so a hidden tool is in no declaration, search
// result or suggestion, and cannot be called.
import { LRUCache } from 'lru-cache';
import { getOrCreate } from '../util/memoize.js';
import type { ToolAnnotations, Toolset } from './toolset.js';

/** Returns whether a tool is offered. */
export type ToolFilter = (tool: { module: string; tool: string; annotations: ToolAnnotations }) => boolean;

/** Users with the same tools share one subset, and so its declarations. This bounds the subsets kept for one module. */
const MAX_SUBSETS = 100;

/** A subset keeps its declarations in memory, which take some kilobytes for each tool. So its tools are counted too. */
const MAX_CACHED_TOOLS = 10_000;

/** A module that is too large for `MAX_CACHED_TOOLS` still has room for this many of its largest subsets. */
const MIN_SUBSETS = 4;

const subsets = new WeakMap<Toolset, LRUCache<string, Toolset>>();

/** A module whose tools are all hidden is left out, as even its name and description may be private. */
export function filterToolsets(toolsets: readonly Toolset[], filter: ToolFilter): Toolset[] {
  return toolsets.flatMap((toolset) => {
    const names = [...toolset.tools.keys(), ...toolset.disabled.keys()];
    const visible = names.filter((tool) => {
      const annotations = toolset.tools.get(tool)?.annotations ?? {};
      const answer: unknown = filter({ module: toolset.name, tool, annotations });
      // A promise is truthy, and would show every tool.
      if (answer instanceof Promise) throw new TypeError('tools must return a boolean, not a promise.');
      return Boolean(answer);
    });
    if (visible.length === names.length) return toolset;
    return visible.length === 0 ? [] : getSubset(toolset, visible);
  });
}

function getSubset(toolset: Toolset, names: readonly string[]): Toolset {
  const cache = getOrCreate(subsets, toolset, () => createCache(toolset));
  const key = JSON.stringify(names);
  const subset = cache.get(key) ?? createSubset(toolset, names);
  cache.set(key, subset);
  return subset;
}

const countTools = ({ tools, disabled }: Toolset) => tools.size + disabled.size;

function createCache(toolset: Toolset): LRUCache<string, Toolset> {
  const maxSize = Math.max(MAX_CACHED_TOOLS, MIN_SUBSETS * countTools(toolset));
  // The cache refuses a size of 0.
  return new LRUCache({ max: MAX_SUBSETS, maxSize, sizeCalculation: (subset) => countTools(subset) || 1 });
}

function createSubset(toolset: Toolset, names: readonly string[]): Toolset {
  const kept = new Set(names);
  const pick = <Value>(byName: ReadonlyMap<string, Value>) => new Map([...byName].filter(([name]) => kept.has(name)));
  const { tools, disabled, sharedToolset } = toolset;
  return {
    ...toolset,
    tools: pick(tools),
    disabled: pick(disabled),
    ...(sharedToolset && { sharedToolset: getSubset(sharedToolset, names) }),
  };
}
