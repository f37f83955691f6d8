// Answers the model's search with the declarations of the tools that it names, or else of those that match best.
import { type ExcerptTool, type ModuleSet, printToolAddress } from '../../declarations/index.js';
import { quote } from '../../declarations/syntax.js';
import type { Toolset } from '../modules/toolset.js';
import { toOneLine } from '../util/text.js';
import { findNamedTools, type Match, toSearchName } from './exact-names.js';
import { buildModuleIndex, formatNameList } from './instructions.js';
import { printPartialTool, printPartialType } from './partial-declarations.js';
import { rankTools } from './ranking.js';
import type { LearnedShapes } from './shapes/index.js';
import { truncateComments } from './truncate-comments.js';

const MAX_RANKED_TOOLS = 5;
const MAX_NAMED_TOOLS = 20;
const MAX_DECLARATION_CHARS = 24_000;
const MAX_LIST_CHARS = 4_000;
const MAX_QUERY_CHARS = 500;
const MAX_SHAPE_CHARS = 2_000;

// A runner-up is a ranked tool other than the best. Most are not the one that the model wants, so they get less space.
const RUNNER_UP = {
  /** It is declared with the longest comments that let it fit in `targetChars`, or else with none on its types. */
  commentLengths: [Infinity, 80],
  targetChars: 500,
  descriptionChars: 120,
  /** If it is longer than this even then, it is only named. */
  maxChars: 3_000,
  shapeChars: 400,
};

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

  const named = findNamedTools(query, toolsets);
  const isRanked = named.length === 0;
  const [best, ...others] = isRanked
    ? rankTools(query, toolsets).slice(0, MAX_RANKED_TOOLS)
    : named.slice(0, MAX_NAMED_TOOLS);
  if (!best) return { text: describeNoMatch(query, toolsets), shapesShown: [] };

  const { shown, undeclared, whole } = pickDeclared(best, others, isRanked, moduleSet);
  const notes = undeclared.map((match) => describeUndeclared(match, toolsets));
  if (shown.some(({ shorten }) => shorten)) {
    notes.unshift("Some comments were cut or left out. Search for a tool's name to read all of its own.");
  }
  if (named.length > MAX_NAMED_TOOLS)
    notes.push(`${named.length - MAX_NAMED_TOOLS} more match. Add the module's name.`);

  const shapesShown: Match[] = [];
  for (const [index, { module, tool }] of shown.entries()) {
    if (findTool({ module, tool }, toolsets)?.output) continue;
    const shape = shapes?.describe(module, tool, isRanked && index > 0 ? RUNNER_UP.shapeChars : MAX_SHAPE_CHARS);
    if (shape === undefined) continue;
    // A tool such as a SQL query gives other fields for each input, and no one result has them all.
    const caveat = shape.includes('?:') ? ', merged (which `?` fields come may depend on the input)' : '';
    notes.push(`Results of ${printToolAddress(module, tool)} so far${caveat}: ${shape}`);
    shapesShown.push({ module, tool });
  }

  const namedModule = toolsets.find(({ name }) => toSearchName(name).toLowerCase() === query.toLowerCase());
  if (namedModule && namedModule.tools.size > shown.length) {
    const toolNames = formatNameList([...namedModule.tools.keys()], MAX_LIST_CHARS);
    notes.push(`All tools of ${quote(toSearchName(namedModule.name))}: ${toolNames}`);
  }
  const graph = whole.length > MAX_DECLARATION_CHARS ? graphs.get(best.module) : undefined;
  const declarations = graph ? printPartialTool(graph, best.tool, MAX_DECLARATION_CHARS) : shrinkToLimit(whole);
  return { text: [declarations, ...notes.map((note) => `// ${note}`)].join('\n'), shapesShown };
}

/** The best match is always declared. Each of the others is declared if it fits. */
function pickDeclared(best: Match, others: readonly Match[], areRunnersUp: boolean, moduleSet: ModuleSet) {
  const shown: ExcerptTool[] = [best];
  const undeclared: Match[] = [];
  let whole = moduleSet.printExcerpt(shown);
  if (whole.length > MAX_DECLARATION_CHARS) return { shown, undeclared: others, whole };

  const measure = (tool: ExcerptTool) => moduleSet.printExcerpt([...shown, tool]).length - whole.length;
  for (const match of others) {
    const tool = areRunnersUp ? shortenRunnerUp(match, measure) : match;
    if (tool && whole.length + measure(tool) <= MAX_DECLARATION_CHARS) {
      shown.push(tool);
      whole = moduleSet.printExcerpt(shown);
    } else {
      undeclared.push(match);
    }
  }
  return { shown, undeclared, whole };
}

const findTool = ({ module, tool }: Match, toolsets: readonly Toolset[]) =>
  toolsets.find(({ name }) => name === module)?.tools.get(tool);

function describeNoMatch(query: string, toolsets: readonly Toolset[]): string {
  const advice = toolsets.length === 0 ? 'There are no modules.' : "Try other words, or a module's name:";
  return `No tool matches ${quote(query)}. ${advice}\n${buildModuleIndex(toolsets, MAX_LIST_CHARS)}`.trimEnd();
}

function describeUndeclared(match: Match, toolsets: readonly Toolset[]): string {
  const { title = '', description = title } = findTool(match, toolsets) ?? {};
  const summary = toOneLine(description.trim(), RUNNER_UP.descriptionChars);
  const address = printToolAddress(match.module, match.tool);
  return `Also matching: ${address}${summary && ` (${summary})`}. Search for its name to see it.`;
}

/** `measure` returns how much longer a tool makes the answer. Returns `undefined` if the tool is too long to declare. */
function shortenRunnerUp(match: Match, measure: (tool: ExcerptTool) => number): ExcerptTool | undefined {
  const withComments = (maxChars: number): ExcerptTool => ({
    ...match,
    shorten: {
      signature: (text) => truncateComments(text, RUNNER_UP.descriptionChars),
      type: (text) => truncateComments(text, maxChars),
    },
  });
  const shortest = withComments(0);
  if (measure(shortest) > RUNNER_UP.maxChars) return undefined;
  const longer = [match, ...RUNNER_UP.commentLengths.map(withComments)];
  return longer.find((tool) => measure(tool) <= RUNNER_UP.targetChars) ?? shortest;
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
