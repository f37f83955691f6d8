// TRUSTED. Decides from a run's text whether a write could follow a call. Giving that call up would lose the write.
import type { RunState } from '../journal/run-state.js';
import type { Tool, Toolset } from '../modules/toolset.js';
import { findToolset } from './run-context.js';

/** `.name`, `['name']` or `["name"]`. */
const MEMBER = String.raw`\s*(?:\.([\w$]+)|\[['"]([^'"\\]{1,200})['"]\])`;
/** Each use of `modules`, with the names of the module and the tool if they are written out. */
const USE_OF_MODULES = new RegExp(String.raw`\bmodules\b(?:${MEMBER}${MEMBER})?`, 'g');

const isTrustedRead = (tool: Tool | undefined) => tool?.trusted === true && tool.annotations.readOnlyHint === true;

/** Returns false only if the script and its saved scripts can call nothing but trusted reads. */
export function mayWrite({ code, journal }: RunState, toolsets: readonly Toolset[]): boolean {
  if (toolsets.every(({ tools }) => [...tools.values()].every(isTrustedRead))) return false;
  const texts = [code, ...(journal.environment?.scripts ?? []).map((script) => script.code)];
  return texts.some((text) =>
    [...text.matchAll(USE_OF_MODULES)].some((match) => {
      const [module = '', tool = ''] = match.slice(1).filter((name) => name !== undefined);
      return !isTrustedRead(findToolset(toolsets, module)?.tools.get(tool));
    }),
  );
}
