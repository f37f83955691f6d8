// Finds the tools that a query names, in any of the ways that a model writes a name: `get_user`, `getUser`,
// `crm.get_user`, `crm get_user`, `mcp__crm__get_user`, `await modules['crm']['get_user']({ id })`, or a list of them.
import { SCRIPTS_MODULE } from '../../declarations/index.js';
import type { Toolset } from '../modules/toolset.js';
import { getOrCreate } from '../util/memoize.js';

export interface Match {
  readonly module: string;
  readonly tool: string;
}

const CALL_SYNTAX = /^[`'"]*(?:await\s+)?(?:modules(?=[.[])|functions\.|mcp__)?|(?<=\S)\(.*$/gs;

/** A word in a sentence has none of these, so "search files" is not read as the tools `search` and `files`. */
const SIGN_OF_A_NAME = /[_.[`-]|\p{Ll}\p{Lu}/u;

/** The name by which a model knows a module. */
export const toSearchName = (module: string) => (module === SCRIPTS_MODULE ? 'scripts' : module);

/** Returns the named tools, or none if the query is anything other than names. Several modules may share a name. */
export function findNamedTools(query: string, toolsets: readonly Toolset[]): Match[] {
  const matches = findByName(query, toolsets);
  if (matches.length > 0) return matches;

  const names = query.split(/[\s,]+/).filter(Boolean);
  if (names.length < 2 || !(query.includes(',') || names.every((name) => SIGN_OF_A_NAME.test(name)))) return [];
  const lists = [...new Set(names)].map((name) => findByName(name, toolsets));
  if (lists.some((list) => list.length === 0)) return [];
  return [...new Map(lists.flat().map((match) => [JSON.stringify(match), match])).values()];
}

function findByName(text: string, toolsets: readonly Toolset[]): Match[] {
  const literal = toolsets.filter(({ tools }) => tools.has(text)).map(({ name }) => ({ module: name, tool: text }));
  if (literal.length > 0) return literal;
  if (toolsets.some(({ name }) => toSearchName(name) === text)) return [];

  const name = text.replace(CALL_SYNTAX, '').trim();
  const matches = toolsets.flatMap((toolset) =>
    listToolKeys(name, toSearchName(toolset.name))
      .flatMap((key) => getToolsByKey(toolset).get(key) ?? [])
      .map((tool) => ({ module: toolset.name, tool })),
  );
  const speltAlike = matches.filter(({ tool }) => name.includes(tool));
  // Words that only spell out a name, as "create issue" does, may describe other tools just as well.
  return speltAlike.length > 0 || /\s/.test(name) ? speltAlike : matches;
}

/** Leaves only a name's letters and digits, in lower case. */
const toKey = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** Lists the key of the whole name, and of what follows the module's name. `you/crm` may be shortened to `crm`. */
function listToolKeys(name: string, module: string): string[] {
  const key = toKey(name);
  const prefixes = new Set(['', toKey(module), toKey(module.slice(module.lastIndexOf('/') + 1))]);
  return [...prefixes].flatMap((prefix) => (key.startsWith(prefix) && key.slice(prefix.length)) || []);
}

const toolsByKey = new WeakMap<Toolset, Map<string, string[]>>();

function getToolsByKey(toolset: Toolset): Map<string, string[]> {
  return getOrCreate(toolsByKey, toolset, () => {
    const tools = new Map<string, string[]>();
    for (const name of toolset.tools.keys()) tools.set(toKey(name), [...(tools.get(toKey(name)) ?? []), name]);
    return tools;
  });
}
