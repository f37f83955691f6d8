// Builds the prompt that tells a model how to write a script. It holds either every declaration or, when they are too
// long, an index of the modules that the model can then search.
import { GLOBAL_DECLARATIONS, SCRIPTS_MODULE } from '../../declarations/index.js';
import { quote } from '../../declarations/syntax.js';
import type { Toolset } from '../modules/toolset.js';
import { truncate } from '../util/text.js';

/**
 * The index stays this small under any budget, because it is sent with every request and only has to guide a search.
 */
const MAX_INDEX_CHARS = 13_000;
const MAX_SUMMARY_CHARS = 100;

const SAVED_SCRIPTS_RULE = `
- \`await scripts['name'](input)\` runs a saved script. Prefer one to writing the same steps again.`;

export function buildRules(toolsets: readonly Toolset[], timeZone: string): string {
  const hasScripts = toolsets.some(({ name }) => name === SCRIPTS_MODULE);
  return `Write a TypeScript script: the body of an async function. Use top-level await and \`return\` the result. Only what you return or log comes back, so filter and combine data in the script.

- Call a tool with \`await modules['module']['tool'](input)\`. Calls under Promise.all run in parallel.${hasScripts ? SAVED_SCRIPTS_RULE : ''}
- A tool that answers no returns \`{ success: false, error }\` as a value. A call that could not be completed throws a ToolError, which you can catch; its \`effect\` says whether the world may have changed.
- A tool with an untyped result gives an object's fields beside \`success\`, but a list or text under \`result\`. A list may change shape with its length; \`toList(await call)\` always gives an array.
- The script is type-checked before any of it runs.
- There is no import, require, fetch, process or file access. Besides standard JavaScript you have console, setTimeout, clearTimeout, queueMicrotask, URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa, structuredClone, crypto.randomUUID and Intl.
- \`csv.parse(text)\` gives rows as objects of strings, keyed by the header; \`csv.stringify(rows, { columns?, delimiter?, bom? })\` gives text. Excel needs \`bom: true\`.
- \`attach({ name, mimeType, data })\` gives the user a file, which you do not see. \`data\` is text or a Uint8Array.
- Values cross as JSON, and dates as ISO strings. The time zone is ${timeZone}.
- \`state\` is a JSON object that is kept from one successful script to the next.`;
}

export function buildFullInstructions(rules: string, declarations: string): string {
  // A description may hold a fenced example of its own, so the outer fence must then be longer.
  const fence = declarations.includes('```') ? '````' : '```';
  return `${rules}\n\n${fence}ts\n${declarations}${fence}`;
}

const INDEX_INTRODUCTION = `

\`\`\`ts
${GLOBAL_DECLARATIONS}
\`\`\`

There are too many tools to declare here. Before you use one, call the \`search_modules\` tool for its declaration, with a few words about the task or the name of a tool or module. The modules are:
`;

/**
 * Builds the prompt with an index of modules. It can exceed a very small `maxChars`, because the rules are never cut.
 */
export function buildIndexInstructions(rules: string, toolsets: readonly Toolset[], maxChars: number): string {
  const preamble = rules + INDEX_INTRODUCTION;
  return preamble + buildModuleIndex(toolsets, Math.min(maxChars, MAX_INDEX_CHARS) - preamble.length);
}

/** Builds one line for each module, with as many tool names as fit. If the lines do not fit, it lists only modules. */
export function buildModuleIndex(toolsets: readonly Toolset[], maxChars: number): string {
  const format = (toolsPerModule: number) =>
    toolsets.map((toolset) => formatModuleLine(toolset, toolsPerModule)).join('\n');
  if (format(0).length > maxChars) {
    const moduleNames = toolsets.flatMap(({ name }) => (name === SCRIPTS_MODULE ? [] : name));
    const scripts = toolsets.find(({ name }) => name === SCRIPTS_MODULE);
    const lastLine = scripts ? `\n${formatModuleLine(scripts, 0)}` : '';
    return formatNameList(moduleNames, maxChars - lastLine.length) + lastLine;
  }
  // A binary search finds the largest number of tools for each module that still fits.
  let fitting = 0;
  let tooMany = toolsets.reduce((most, { tools }) => Math.max(most, tools.size), 0) + 1;
  while (tooMany - fitting > 1) {
    const middle = (fitting + tooMany) >> 1;
    if (format(middle).length <= maxChars) fitting = middle;
    else tooMany = middle;
  }
  return format(fitting);
}

function formatModuleLine({ name, description = '', tools }: Toolset, maxTools: number): string {
  const names = [...tools.keys()];
  // The names are picked at even intervals. Servers list related tools together, so the first few would show less.
  const shown = names.filter((_, index) => (index * maxTools) % names.length < maxTools);
  const oneLine = description.replace(/\s+/g, ' ').trim();
  // The ellipsis counts towards the limit.
  const summary = oneLine.length > MAX_SUMMARY_CHARS ? truncate(oneLine, MAX_SUMMARY_CHARS - 1) : oneLine;
  const omitted = names.length - shown.length;
  const list =
    shown.length === 0
      ? `${omitted} tool${omitted === 1 ? '' : 's'}`
      : shown.map(quoteIfNeeded).join(', ') + (omitted ? ` and ${omitted} more` : '');
  if (name === SCRIPTS_MODULE) return `Saved scripts, under \`scripts\`: ${list}`;
  return `- ${quote(name)}${summary && ` (${summary})`}: ${list}`;
}

const quoteIfNeeded = (name: string) => (/^[\w.-]+$/.test(name) ? name : quote(name));

/** Lists as many of the names as fit in `maxChars`, and says how many more there are. */
export function formatNameList(names: readonly string[], maxChars: number): string {
  const fullList = names.map(quoteIfNeeded).join(', ');
  if (fullList.length <= maxChars) return fullList;
  let charsLeft = maxChars - `and ${names.length} more`.length;
  const shown = names
    .map((name) => `${quoteIfNeeded(name)}, `)
    .filter((entry) => {
      charsLeft -= entry.length;
      return charsLeft >= 0;
    });
  return `${shown.join('')}and ${names.length - shown.length} more`;
}
