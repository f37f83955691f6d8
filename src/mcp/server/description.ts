// Builds the description of the gateway's `run_typescript` tool. It holds the instructions and the declarations, because
// many clients drop a server's own instructions.
import { RUN_TYPESCRIPT, SEARCH_MODULES } from '../../agent/tool-definitions.js';
import { buildModuleIndex, formatNameList } from '../../catalogue/instructions.js';
import { type Executor, TOOLSETS } from '../../executor.js';

/** Claude Code shows its model only this much of a tool's description. */
const VISIBLE_CHARS = 2048;

const OPENING =
  `${RUN_TYPESCRIPT.description} Call a tool with \`await modules['module']['tool'](input)\`. ` +
  `For a tool whose declaration you do not see here, first call ${SEARCH_MODULES.name} with a few words about the ` +
  'task, or the name of a tool or module.\n\nModules:\n';

/** Puts the way to search and the modules first, so that a model that sees only the start can still find every tool. */
export function buildRunDescription(executor: Executor): string {
  const toolsets = executor[TOOLSETS]();
  const names = toolsets.map(({ name }) => name);
  const instructions = executor.instructions();
  // The instructions open with the rules of a script, which end at the first block of code.
  const [rules = ''] = instructions.split('```', 1);
  // The modules' names matter more than the rules, so a long list of them may take all of the visible part.
  const nameListChars = formatNameList(names, VISIBLE_CHARS - OPENING.length).length;
  const index = buildModuleIndex(toolsets, Math.max(VISIBLE_CHARS - OPENING.length - rules.length, nameListChars));
  return `${OPENING}${index || 'None at present.'}\n\n${instructions}`;
}
