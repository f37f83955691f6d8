// The prompt.
import { GLOBAL_DECLARATIONS } from '../../declarations/index.js';
import { quote } from '../../declarations/syntax.js';
import type { Toolset } from '../modules/toolset.js';

/** An index is sent with every request and only has to lead to a search, so it stays small whatever the budget. */
const MAX_INDEX_CHARS = 13_000;
const MAX_SUMMARY_CHARS = 100;

const RULES = `Write a TypeScript script: the body of an async function. Use top-level await and \`return\` the result. Only what you return or log comes back, so filter and combine data in the script.

- Call a tool with \`await modules['module']['tool'](input)\`. Calls under Promise.all run in parallel.
- A tool that answers no returns \`{ success: false, error }\` as a value. A call that could not be completed throws a ToolError, which you can catch; its \`effect\` says whether the world may have changed.
- The script is type-checked before any of it runs.
- There is no import, require, fetch, process or file access. Besides standard JavaScript you have console, setTimeout, clearTimeout, queueMicrotask, URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa, structuredClone, crypto.randomUUID and Intl.
- Values cross as JSON, and dates as ISO strings. The time zone is UTC.
- \`state\` is a JSON object that is kept from one successful script to the next.`;

export function fullInstructions(declarations: string): string {
  // Descriptions may hold fenced examples of their own.
  const fence = declarations.includes('```') ? '````' : '```';
  return `${RULES}\n\n${fence}ts\n${declarations}${fence}`;
}

const INDEX_HEAD = `${RULES}

\`\`\`ts
${GLOBAL_DECLARATIONS}
\`\`\`

There are too many tools to declare here. Before you use one, call the \`search_modules\` tool for its declaration, with a few words about the task or the name of a tool or module. The modules are:
`;

/** The rules are never cut, so a budget below their length is exceeded. */
export function indexInstructions(toolsets: readonly Toolset[], maxChars: number): string {
  return INDEX_HEAD + moduleIndex(toolsets, Math.min(maxChars, MAX_INDEX_CHARS) - INDEX_HEAD.length);
}

/** A line for each module, with as many tool names as there is room for. */
export function moduleIndex(toolsets: readonly Toolset[], maxChars: number): string {
  const index = (names: number) => toolsets.map((toolset) => moduleLine(toolset, names)).join('\n');
  if (index(0).length > maxChars)
    return nameList(
      toolsets.map(({ name }) => name),
      maxChars,
    );
  let [fits, tooMany] = [0, toolsets.reduce((most, { tools }) => Math.max(most, tools.size), 0) + 1];
  while (tooMany - fits > 1) {
    const middle = (fits + tooMany) >> 1;
    if (index(middle).length <= maxChars) fits = middle;
    else tooMany = middle;
  }
  return index(fits);
}

function moduleLine({ name, description = '', tools }: Toolset, count: number): string {
  const names = [...tools.keys()];
  // Servers list related tools together, so an even spread shows more of a module than its first few would.
  const shown = names.filter((_, index) => (index * count) % names.length < count);
  const summary = shorten(description.replace(/\s+/g, ' ').trim(), MAX_SUMMARY_CHARS);
  const rest = names.length - shown.length;
  const list =
    shown.length === 0
      ? `${rest} tool${rest === 1 ? '' : 's'}`
      : shown.map(plainName).join(', ') + (rest ? ` and ${rest} more` : '');
  return `- ${quote(name)}${summary && ` (${summary})`}: ${list}`;
}

const plainName = (name: string) => (/^[\w.-]+$/.test(name) ? name : quote(name));

/** As many of the names as fit. */
export function nameList(names: readonly string[], maxChars: number): string {
  const whole = names.map(plainName).join(', ');
  if (whole.length <= maxChars) return whole;
  let room = maxChars - `and ${names.length} more`.length;
  const shown = names
    .map((name) => `${plainName(name)}, `)
    .filter((entry) => {
      room -= entry.length;
      return room >= 0;
    });
  return `${shown.join('')}and ${names.length - shown.length} more`;
}

export const shorten = (text: string, maxChars: number) =>
  text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).toWellFormed()}…`;
