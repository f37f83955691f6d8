// The `modules` global. A module's functions are made at first use, so a large catalogue costs a run little.
import { call } from './calls.js';
import { missed } from './failure.js';
import { parse } from './line.js';

/** Names that the language itself asks of any object. */
const PROBES = new Set(['then', 'toJSON']);

/** An object with no inherited members, so that every name is plain data. An unknown one is noted, and undefined. */
function namespace(onMiss: (name: string) => void): Record<string, unknown> {
  const fallback = new Proxy(Object.create(null), {
    get(_target, name) {
      if (typeof name === 'string' && !PROBES.has(name)) onMiss(name);
      return undefined;
    },
  });
  return Object.create(fallback);
}

function createModule(module: string, tools: string[]): object {
  const functions = namespace((tool) => Object.assign(missed, { module, tool }));
  for (const tool of tools) {
    Object.defineProperty(functions, tool, { value: (input: unknown) => call(module, tool, input), enumerable: true });
  }
  return Object.freeze(functions);
}

export function createModules(names: string): object {
  const modules = namespace((module) => Object.assign(missed, { module, tool: '' }));
  for (const [module, tools] of parse(names) as [string, string][]) {
    let made: object | undefined;
    Object.defineProperty(modules, module, {
      get: () => (made ??= createModule(module, parse(tools))),
      enumerable: true,
    });
  }
  return Object.freeze(modules);
}
