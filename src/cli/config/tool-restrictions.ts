// Reads the settings with which MCP clients restrict a server's tools, so that a tool that is off there stays off here.
// An entry's lists of names hide tools. Approval modes and the file's permission rules become a policy.
// It also reads the lists of tools that are approved in advance, which apply only with --use-auto-approve.
import { isRecord } from '../../../sandbox/json.js';
import { askForWrites, type Policy } from '../../call/policy.js';
import type { McpSettings } from '../../mcp/client/options.js';
import { matchesWildcard } from '../../util/wildcard.js';
import { getAt } from './config-file.js';
import type { EntryReader } from './entry-reader.js';
import { getSetting } from './server-restrictions.js';

const EXCLUDE_KEYS = ['exclude', 'excludeTools', 'disabledTools', 'disabled_tools'];
/** These two add up to one allow-list. */
const INCLUDE_KEYS = ['include', 'includeTools'];
/** Each of these is an allow-list of its own, and a tool must be in every one. */
const ALLOW_LIST_KEYS = ['enabled_tools', 'enabledTools'];
const DEFAULT_MODE_KEY = 'default_tools_approval_mode';
/** These list the tools that need no approval. Cline and Kiro use the first, and Roo Code the second. */
const AUTO_APPROVE_KEYS = ['autoApprove', 'alwaysAllow'];
export const TOOL_KEYS = [
  ...AUTO_APPROVE_KEYS,
  ...EXCLUDE_KEYS,
  ...INCLUDE_KEYS,
  ...ALLOW_LIST_KEYS,
  'tools',
  DEFAULT_MODE_KEY,
];

const MAX_GEMINI_NAME_CHARS = 63;

/** Codex's approval modes. Its default, `auto`, leaves the choice to `--ask`. */
const APPROVAL_MODES = new Map<unknown, Policy>([
  ['auto', () => 'allow'],
  ['approve', () => 'allow'],
  ['prompt', () => 'ask'],
  ['writes', askForWrites],
]);

export function readToolFilter(reader: EntryReader): Pick<McpSettings, 'include' | 'exclude'> {
  const isGiven = (key: string) => key in reader.fields;
  const readList = (key: string) => reader.readList(key);
  // Gemini CLI reads `search(query)` in its `includeTools` as `search`.
  const readIncluded = (key: string) =>
    readList(key).map((name) => (key === 'includeTools' ? name.replace(/\(.*\)$/, '') : name));
  const allowLists = [
    ...(INCLUDE_KEYS.some(isGiven) ? [INCLUDE_KEYS.flatMap(readIncluded)] : []),
    ...ALLOW_LIST_KEYS.filter(isGiven).map(readList),
    ...(hasCopilotAllowList(reader) ? [readList('tools')] : []),
  ];
  const switchedOff = listToolSettings(reader).filter(([, own]) => (getAt(own, ['enabled']) ?? own) === false);
  return {
    include: allowLists[0]?.filter((name) => allowLists.every((list) => list.includes(name))),
    exclude: [...EXCLUDE_KEYS.flatMap(readList), ...switchedOff.map(([name]) => name)],
  };
}

/** To Copilot, `tools` is a list of names, where `*` means all. Others keep settings or descriptions of tools there. */
function hasCopilotAllowList({ fields: { tools } }: EntryReader): boolean {
  if (tools === undefined || isRecord(tools)) return false;
  const items = [tools].flat();
  return !items.includes('*') && !(items.length > 0 && items.every(isRecord));
}

const listToolSettings = ({ fields: { tools } }: EntryReader) => Object.entries(isRecord(tools) ? tools : {});

/** Returns the policy for calls to the server named `server`, or `undefined` if the config has no rules for them. */
export function readToolPolicy(server: string, reader: EntryReader): Policy | undefined {
  function readMode(mode: unknown, key: string): Policy {
    const policy = APPROVAL_MODES.get(mode);
    if (!policy) throw reader.createError(key, `one of ${[...APPROVAL_MODES.keys()].join(', ')}`);
    return policy;
  }
  const defaultMode = readMode(reader.fields[DEFAULT_MODE_KEY] ?? 'auto', DEFAULT_MODE_KEY);
  const modes = new Map<string, Policy>();
  for (const [tool, settings] of listToolSettings(reader)) {
    const mode = getAt(settings, ['approval_mode']);
    if (mode !== undefined) modes.set(tool, readMode(mode, `tools.${tool}.approval_mode`));
  }

  // A rule names a tool as its client does, or names the whole server. Claude Code puts `_` for unusual characters.
  const claudePrefix = `mcp__${server.replace(/[^\w-]/g, '_')}`;
  const claudeNames = (tool: string) => [claudePrefix, `${claudePrefix}__${tool.replace(/[^\w-]/g, '_')}`];
  const geminiNames = (tool: string) => listGeminiNames(server, tool);
  const denyRules = [
    readRules(reader, 'permissions.deny', claudeNames),
    readRules(reader, 'tools.exclude', geminiNames),
    readRules(reader, 'excludeTools', geminiNames),
  ];
  const askRules = [
    readRules(reader, 'permissions.ask', claudeNames),
    readRules(reader, 'tools.confirmationRequired', geminiNames),
  ];
  const hasModes = DEFAULT_MODE_KEY in reader.fields || modes.size > 0;
  if (!hasModes && [...denyRules, ...askRules].every(({ isEmpty }) => isEmpty)) return undefined;

  return (call) => {
    const denial = denyRules.find(({ matches }) => matches(call.tool));
    if (denial) return { deny: `The config's ${denial.key} forbids this tool.` };
    return askRules.some(({ matches }) => matches(call.tool)) ? 'ask' : (modes.get(call.tool) ?? defaultMode)(call);
  };
}

/** Gemini CLI replaces unusual characters in a tool's name, and cuts the middle out of a long one. */
function listGeminiNames(server: string, tool: string): string[] {
  const shorten = (name: string, start: number, marker: string) =>
    name.length > MAX_GEMINI_NAME_CHARS
      ? name.slice(0, start) + marker + name.slice(start + marker.length - MAX_GEMINI_NAME_CHARS)
      : name;
  // Its earlier releases qualified a name as `server__tool`. Current ones write `mcp_server_tool`.
  const toEarlierName = (name: string) => shorten(name.replace(/[^\w.-]/g, '_'), 28, '___');
  const currentName = `${server}_${tool}`.replace(/^(mcp_)?/, 'mcp_').replace(/[^\w.:-]/g, '_');
  return [
    ...[tool, `${server}__${tool}`].flatMap((name) => [name, toEarlierName(name)]),
    `${server}__${toEarlierName(tool)}`,
    `mcp_${server}_${tool}`,
    shorten(currentName, 30, '...'),
  ];
}

/** Reads one of the file's lists of rules, in which `*` stands for any text. */
function readRules({ file }: EntryReader, key: string, listNames: (tool: string) => string[]) {
  const rules = getSetting(file.root, key) ?? [];
  if (!Array.isArray(rules) || rules.some((rule) => typeof rule !== 'string')) {
    throw new Error(`${key} must be an array of strings.`);
  }
  const matches = (tool: string) => listNames(tool).some((name) => rules.some((rule) => matchesWildcard(rule, name)));
  return { key, matches, isEmpty: rules.length === 0 };
}

/** Returns the keys that approve something. Some clients write an empty list into every entry. */
export function listAutoApproveKeys({ fields }: EntryReader): string[] {
  return AUTO_APPROVE_KEYS.filter((key) => [fields[key] || []].flat().length > 0);
}

/**
 * Returns a test for a tool's name. `"*"` in a list, or `true` in its place, approves every tool. Any other name must
 * match exactly, so that no more is approved here than in the client that the list was written for.
 */
export function readAutoApproved(reader: EntryReader): (tool: string) => boolean {
  const names = new Set(
    listAutoApproveKeys(reader).flatMap((key) => (reader.fields[key] === true ? ['*'] : reader.readList(key))),
  );
  return (tool) => names.has('*') || names.has(tool);
}
