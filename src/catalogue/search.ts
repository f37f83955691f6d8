// The answer to a search: the declarations of the best tools, within a size limit.
import type { ModuleSet } from '../../declarations/index.js';
import { quote } from '../../declarations/syntax.js';
import type { Toolset } from '../modules/toolset.js';
import { moduleIndex, nameList, shorten } from './instructions.js';
import { type Match, rank } from './ranking.js';

const TOOLS_SHOWN = 5;
const MAX_DECLARATION_CHARS = 24_000;
const MAX_LIST_CHARS = 4_000;
const MAX_QUERY_CHARS = 500;

export function search(fullQuery: string, toolsets: readonly Toolset[], modules: ModuleSet): string {
  const query = fullQuery.slice(0, MAX_QUERY_CHARS).trim();
  const matches = rank(query, toolsets).slice(0, TOOLS_SHOWN);
  const [best, ...others] = matches;
  if (!best) {
    const advice = toolsets.length === 0 ? 'There are no modules.' : "Try other words, or a module's name:";
    return `No tool matches ${quote(query)}. ${advice}\n${moduleIndex(toolsets, MAX_LIST_CHARS)}`.trimEnd();
  }

  const shown = [best];
  const notes: string[] = [];
  for (const match of others) {
    if (excerpt(modules, [...shown, match]).length <= MAX_DECLARATION_CHARS) shown.push(match);
    else
      notes.push(
        `Also matching: modules[${quote(match.module)}][${quote(match.tool)}]. Search for its name to see it.`,
      );
  }
  const named = toolsets.find(({ name }) => name.toLowerCase() === query.toLowerCase());
  if (named && named.tools.size > shown.length) {
    notes.push(`All tools of ${quote(named.name)}: ${nameList([...named.tools.keys()], MAX_LIST_CHARS)}`);
  }
  return [fit(excerpt(modules, shown)), ...notes.map((note) => `// ${note}`)].join('\n');
}

function excerpt(modules: ModuleSet, matches: readonly Match[]): string {
  const toolsByModule = new Map<string, string[]>();
  for (const { module, tool } of matches) toolsByModule.set(module, [...(toolsByModule.get(module) ?? []), tool]);
  return modules.excerpt(toolsByModule);
}

/** One tool alone may be over the limit. It loses the ends of its comments first, then its first types. */
function fit(declarations: string): string {
  let text = declarations;
  for (let keep = 1000; text.length > MAX_DECLARATION_CHARS && keep >= 10; keep = Math.floor(keep / 3)) {
    // String literals are matched so that a comment's opening inside one is passed over.
    text = text.replace(/'(?:[^'\\]|\\.)*'|\/\*\* (.*?) \*\//gs, (whole, note?: string) =>
      note === undefined ? whole : `/** ${shorten(note, keep)} */`,
    );
  }
  if (text.length <= MAX_DECLARATION_CHARS) return text;
  return `// This declaration is too long to show whole. Its end:\n…${text.slice(-MAX_DECLARATION_CHARS).toWellFormed()}`;
}
