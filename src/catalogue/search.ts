// Answers the model's search with the declarations of the best matching tools, within a size limit.
import { type ModuleSet, printToolAddress } from '../../declarations/index.js';
import { quote } from '../../declarations/syntax.js';
import type { Toolset } from '../modules/toolset.js';
import { buildModuleIndex, formatNameList } from './instructions.js';
import { printPartialTool, printPartialType } from './partial-declarations.js';
import { type Match, rankTools } from './ranking.js';
import type { LearnedShapes } from './shapes/index.js';
import { truncateComments } from './truncate-comments.js';

const MAX_TOOLS_SHOWN = 5;
const MAX_DECLARATION_CHARS = 24_000;
const MAX_LIST_CHARS = 4_000;
const MAX_QUERY_CHARS = 500;

const MAX_SHAPE_CHARS = 1_500;

export interface SearchAnswer {
  readonly text: string;
  /** The tools whose learned shapes the text shows. A shape comes from a tool's results, so its reader has seen those. */
  readonly shapesShown: readonly Match[];
}

export function searchTools(
  fullQuery: string,
  toolsets: readonly Toolset[],
  moduleSet: ModuleSet,
  shapes: LearnedShapes | undefined,
): SearchAnswer {
  const query = fullQuery.slice(0, MAX_QUERY_CHARS).trim();
  const graphs = moduleSet.getTypeGraphs();
  const [, typeName = '', page = 1] = /^(\w+)(?: ([1-9]\d*))?$/.exec(query) ?? [];
  const typeOwner = [...graphs.values()].find((graph) => graph.hasType(typeName));
  if (typeOwner && !toolsets.some(({ tools }) => tools.has(query))) {
    return { text: printPartialType(typeOwner, typeName, Number(page), MAX_DECLARATION_CHARS), shapesShown: [] };
  }

  const matches = rankTools(query, toolsets).slice(0, MAX_TOOLS_SHOWN);
  const [best, ...others] = matches;
  if (!best) {
    const advice = toolsets.length === 0 ? 'There are no modules.' : "Try other words, or a module's name:";
    const text = `No tool matches ${quote(query)}. ${advice}\n${buildModuleIndex(toolsets, MAX_LIST_CHARS)}`.trimEnd();
    return { text, shapesShown: [] };
  }

  // The best match is always declared. Each of the others is declared if it fits, and is otherwise only named.
  const shown = [best];
  const notes: string[] = [];
  for (const match of others) {
    if (printMatches(moduleSet, [...shown, match]).length <= MAX_DECLARATION_CHARS) {
      shown.push(match);
    } else {
      const address = printToolAddress(match.module, match.tool);
      notes.push(`Also matching: ${address}. Search for its name to see it.`);
    }
  }
  const shapesShown = shown.filter(({ module, tool }) => {
    const shape = shapes?.describe(module, tool, MAX_SHAPE_CHARS);
    if (shape) notes.push(`Results of ${printToolAddress(module, tool)} so far: ${shape}`);
    return shape;
  });
  const namedModule = toolsets.find(({ name }) => name.toLowerCase() === query.toLowerCase());
  if (namedModule && namedModule.tools.size > shown.length) {
    const toolNames = formatNameList([...namedModule.tools.keys()], MAX_LIST_CHARS);
    notes.push(`All tools of ${quote(namedModule.name)}: ${toolNames}`);
  }
  const whole = printMatches(moduleSet, shown);
  const graph = whole.length > MAX_DECLARATION_CHARS ? graphs.get(best.module) : undefined;
  const declarations = graph ? printPartialTool(graph, best.tool, MAX_DECLARATION_CHARS) : shrinkToLimit(whole);
  return { text: [declarations, ...notes.map((note) => `// ${note}`)].join('\n'), shapesShown };
}

function printMatches(moduleSet: ModuleSet, matches: readonly Match[]): string {
  const toolsByModule = new Map<string, string[]>();
  for (const { module, tool } of matches) toolsByModule.set(module, [...(toolsByModule.get(module) ?? []), tool]);
  return moduleSet.printExcerpt(toolsByModule);
}

/**
 * Shrinks the declarations of a single tool that is over the limit. It first truncates the comments, more on each
 * pass. If that is not enough, it drops the start of the text, because the tool's signature is at the end.
 */
function shrinkToLimit(declarations: string): string {
  let text = declarations;
  for (
    let maxChars = 1000;
    text.length > MAX_DECLARATION_CHARS && maxChars >= 10;
    maxChars = Math.floor(maxChars / 3)
  ) {
    text = truncateComments(text, maxChars);
  }
  if (text.length <= MAX_DECLARATION_CHARS) return text;
  return `// This declaration is too long to show whole. Its end:\n…${text.slice(-MAX_DECLARATION_CHARS).toWellFormed()}`;
}
