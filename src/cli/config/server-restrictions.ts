// Reads the settings with which MCP clients switch off a whole server, or confine it. A server that is restricted in its
// own client must not run unrestricted here, so each setting is either honoured or stops that server.
import { dirname, resolve } from 'node:path';
import { isRecord } from '../../../sandbox/json.js';
import { CliError } from '../errors.js';
import { type ConfigFile, type Fields, getAt } from './config-file.js';
import type { EntryReader } from './entry-reader.js';

/** Lists of servers that must not start, from Gemini CLI (the first two), Claude Code, Copilot and VS Code. */
const DENY_LISTS = [
  'mcp.excluded',
  'excludeMCPServers',
  'disabledMcpServers',
  'disabledMcpjsonServers',
  'deniedMcpServers',
  'chat.mcp.deniedServers',
];
/** Gemini CLI's lists of the only servers that may start. To Gemini CLI, an empty one allows every server. */
const GEMINI_ALLOW_LISTS = ['mcp.allowed', 'allowMCPServers'];
/** Settings of Gemini CLI and VS Code, with the values that switch off every server in the file. */
const OFF_VALUES = {
  'admin.mcp.enabled': ['false'],
  'chat.mcp.enabled': ['false'],
  'chat.mcp.access': ['none', 'registry'],
};

/** Returns a setting, whether the file nests its keys or joins them with dots. */
export const getSetting = (root: Fields, key: string) => root[key] ?? getAt(root, key.split('.')) ?? undefined;

/** Returns why the file's own settings switch off this server, if they do. Throws if one of them cannot be read. */
export function findSkipReason(name: string, file: ConfigFile): string | undefined {
  const isListed = (names: string[] | undefined) => names?.includes(normalizeName(name));
  for (const [key, values] of Object.entries(OFF_VALUES)) {
    if (values.includes(String(getSetting(file.root, key)))) return `switched off by ${key}`;
  }
  for (const settings of [file.root, findCurrentProject(file.root)]) {
    const key = DENY_LISTS.find((key) => isListed(readServerNames(settings, key, file)));
    if (key) return `listed in ${key}`;
  }
  for (const key of [...GEMINI_ALLOW_LISTS, 'allowedMcpServers', 'chat.mcp.allowedServers']) {
    const names = readServerNames(file.root, key, file);
    if (names?.length === 0 && GEMINI_ALLOW_LISTS.includes(key)) continue;
    if (isListed(names) === false) return `not listed in ${key}`;
  }
  return undefined;
}

/** Gemini CLI compares names in this form. */
const normalizeName = (name: string) => name.trim().toLowerCase();

/** Reads a list whose items are names, or the `{ serverName }` of Claude Code and VS Code. */
function readServerNames(settings: Fields, key: string, { path }: ConfigFile): string[] | undefined {
  const list = getSetting(settings, key);
  if (list === undefined) return undefined;
  // Some tools that manage a config switch a server off by moving its whole entry under such a key.
  const items = isRecord(list) ? Object.keys(list) : list;
  if (!Array.isArray(items)) throw new CliError(`${path}: ${key} must be an array of servers' names.`);
  return items.map((item, index) => {
    const name = getAt(item, ['serverName']) ?? item;
    if (typeof name === 'string') return normalizeName(name);
    throw new CliError(`${path}: ${key}[${index}] must name a server. Glovebox cannot match one by command or URL.`);
  });
}

/** Claude Code's ~/.claude.json has settings for each project. This returns those nearest to the current folder. */
function findCurrentProject({ projects }: Fields): Fields {
  const byFolder = new Map(
    Object.entries(isRecord(projects) ? projects : {}).map(([path, own]) => [resolve(path), own]),
  );
  let folder = process.cwd();
  while (!byFolder.has(folder) && folder !== dirname(folder)) folder = dirname(folder);
  const project = byFolder.get(folder);
  return isRecord(project) ? project : {};
}

/** Throws if the entry asks for the server to run somewhere that Glovebox cannot provide. */
export function refuseConfinedServer(reader: EntryReader): void {
  const refuse = (key: string, place: string) =>
    new Error(
      `${reader.key}.${key} asks for ${place}, which Glovebox cannot provide, so the server is not started. ` +
        'To run it here with your own permissions, remove that key.',
    );
  if (reader.readBoolean('sandboxEnabled')) throw refuse('sandboxEnabled', "VS Code's sandbox");
  for (const key of ['experimental_environment', 'environment_id']) {
    if ((reader.fields[key] ?? 'local') !== 'local') throw refuse(key, "one of Codex's remote environments");
  }
}
