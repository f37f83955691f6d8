// Ranks tools by how well they match a query, using a full-text index of their names, descriptions and input fields.

import type MiniSearch from 'minisearch';
import { isRecord } from '../../sandbox/json.js';
import type { Tool, Toolset } from '../modules/toolset.js';
import deferred from '../util/deferred-libraries.cjs';
import { getOrCreate } from '../util/memoize.js';
import { type Match, toSearchName } from './exact-names.js';
import { isUnspaced, tokenize } from './tokenize.js';

/**
 * The indexed fields, and the weight of a match in each. `summary` is the title and the description's first sentence.
 */
const FIELD_BOOSTS = { name: 3, module: 2, summary: 2, description: 1, inputs: 0.5 };

const STOP_WORDS = new Set(
  'a an and are as at be by can do does for from how i in into is it me my of on or our please that the their them there these this to us was we what which with you your'.split(
    ' ',
  ),
);

/** The particles of Chinese and Japanese, which are as common as the stop words of English. */
const PARTICLE = /^[的了和与或在是把请\p{sc=Hiragana}]$/u;

/** The search index of each list of toolsets. A document's id is its position in `entries`. */
const indexes = new WeakMap<
  readonly Toolset[],
  { index: MiniSearch; entries: Match[]; bySummary: Map<string, Match[]> }
>();

/**
 * Returns the matching tools, best first. If the query is a module's name, they are that module's tools. An API's
 * operation whose summary has just the query's words comes before any other.
 */
export function rankTools(query: string, toolsets: readonly Toolset[]): Match[] {
  const { index, entries, bySummary } = getOrCreate(indexes, toolsets, () => buildIndex(toolsets));
  const lowerCaseQuery = query.toLowerCase();
  const textMatches = index
    .search(query, {
      boost: FIELD_BOOSTS,
      prefix: (term) => term.length > (isUnspaced(term) ? 1 : 3),
      fuzzy: (term) => (term.length > 4 ? 1 : false),
    })
    .flatMap(({ id }) => entries[id] ?? []);
  const moduleMatches = entries.filter(({ module }) => toSearchName(module).toLowerCase() === lowerCaseQuery);
  const summaryMatches = bySummary.get(toTermKey(query)) ?? [];
  return moduleMatches.length > 0 ? moduleMatches : [...new Set([...summaryMatches, ...textMatches])];
}

/** Returns a key that is the same for texts with the same words, in any order and form. */
const toTermKey = (text: string) =>
  [...new Set(tokenize(text).flatMap((word) => processTerm(word) ?? []))].sort().join(' ');

function buildIndex(toolsets: readonly Toolset[]) {
  const Index: typeof MiniSearch = deferred.minisearch();
  const index = new Index({ fields: Object.keys(FIELD_BOOSTS), tokenize, processTerm });
  const entries: Match[] = [];
  const bySummary = new Map<string, Match[]>();
  for (const toolset of toolsets) {
    for (const tool of toolset.tools.values()) {
      index.add({ id: entries.length, ...buildDocument(tool, toolset) });
      const entry = { module: toolset.name, tool: tool.name };
      entries.push(entry);
      // A large REST API repeats the words of "Get an organization" in dozens of longer names, which would outrank it.
      const key = tool.input?.normalForm && toTermKey(tool.title ?? '');
      if (key) bySummary.set(key, [...(bySummary.get(key) ?? []), entry]);
    }
  }
  return { index, entries, bySummary };
}

function buildDocument(
  { name, title = '', description = '', input }: Tool,
  toolset: Toolset,
): Record<keyof typeof FIELD_BOOSTS, string> {
  const properties = isRecord(input?.json) && isRecord(input.json.properties) ? input.json.properties : {};
  return {
    name,
    module: `${toSearchName(toolset.name)} ${toolset.description ?? ''}`,
    summary: `${title} ${description.trim().split(/\.\s|[。\n]/, 1)[0]}`,
    description,
    inputs: Object.keys(properties).join(' '),
  };
}

/** Normalises a word of a document or a query. Returns `null` for a word that is too common to search for. */
function processTerm(word: string): string | null {
  const term = word.toLowerCase();
  return STOP_WORDS.has(term) || PARTICLE.test(term) ? null : stem(term);
}

/** Strips common English endings, so that "create", "creates", "created" and "creating" all become the same term. */
const stem = (word: string) =>
  word.replace(/(?<=.{3})(?:(?:ie|(?<![su]))s|ing|i?ed)$/, '').replace(/(?<=.{3})[ey]$/, '');
