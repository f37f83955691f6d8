// Converts a config file's server entries to options for `connectMcp` or `moduleFromOpenApi`. A mistake in an entry
// stops only that server.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { formatPath, isRecord } from '../../../sandbox/json.js';
import type { Policy } from '../../call/policy.js';
import { checkMcpOptions, type McpOptions } from '../../mcp/client/options.js';
import { checkOpenApiOptions, type OpenApiOptions } from '../../openapi/options.js';
import { findClosest } from '../../util/suggest.js';
import { CliError, getErrorMessage } from '../errors.js';
import { readTextFile } from '../files.js';
import { printWarning } from '../terminal.js';
import { API_KEYS, readApiSource } from './apis.js';
import { CODEX_KEYS, readCodexEnv, readCodexHeaders, readCodexTimeoutMs } from './codex.js';
import type { ConfigFile, Fields } from './config-file.js';
import { EntryReader } from './entry-reader.js';
import { findSkipReason, refuseConfinedServer } from './server-restrictions.js';
import { readToolFilter, readToolPolicy, TOOL_KEYS } from './tool-restrictions.js';
import { expandHome } from './variables.js';

/** The options of an MCP server, or of a REST API. */
export type ServerOptions = McpOptions | { openapi: OpenApiOptions };

export interface ServerSettings {
  options: ServerOptions;
  /** Applies the config's approval modes and permission rules to this server's calls. */
  policy: Policy | undefined;
  /** The entry itself, for the keys that only some commands read. A mistake in those must not stop the others. */
  reader: EntryReader;
}

/** A server in the config: either the reason that it is skipped, or a function that reads and checks its settings. */
export type ServerEntry = { name: string } & ({ skipped: string } | { readSettings(): Promise<ServerSettings> });

const URL_KEYS = ['url', 'serverUrl', 'httpUrl'];
/** These become options unchanged. */
const PASSTHROUGH_KEYS = [
  'description',
  'trusted',
  'annotations',
  'sendContext',
  'outputSchemas',
  'outputValidation',
  'includeInstructions',
  'connectTimeoutMs',
  'timeoutMs',
];
/** Other clients' keys that are ignored without a warning, although each is close to one of ours. */
const FOREIGN_KEYS = ['timeout', 'auth'];
const KNOWN_KEYS = [
  ...[
    'command',
    'args',
    'env',
    'envFile',
    'cwd',
    'headers',
    'disabled',
    'enabled',
    'sandboxEnabled',
    'oauth',
    'shared',
  ],
  ...[...URL_KEYS, ...API_KEYS, ...TOOL_KEYS, ...PASSTHROUGH_KEYS],
];

/**
 * The environment variable that lists the config files of the Glovebox processes above this one. If a server turns out
 * to be Glovebox with one of the same files, it refuses to start, because it would start itself without end.
 */
const ANCESTORS_VARIABLE = 'GLOVEBOX_ANCESTORS';

/** `key` says where the section is in the file, for error messages. */
export function parseServers(section: unknown, key: string, file: ConfigFile): ServerEntry[] {
  const { path } = file;
  if (!isRecord(section)) throw new CliError(`${path}: ${key} must be an object, with each server under its name.`);
  if (process.env[ANCESTORS_VARIABLE]?.split('\n').includes(toCanonicalPath(path))) {
    throw new CliError(`${path}: this gateway is listed in the config that it serves. It is not started twice.`);
  }
  return Object.entries(section).map(([name, entry]) => {
    if (isRecord(entry) && isDisabled(entry)) return { name, skipped: 'disabled' };
    if (isRecord(entry) && isGatewayToFile(entry, file)) return { name, skipped: 'the gateway to this config' };
    const skipped = findSkipReason(name, file);
    if (skipped) return { name, skipped };
    const readSettings = () =>
      readEntry(name, entry, formatPath(key, [name]), file).catch((error) => {
        throw new CliError(`${path}: ${getErrorMessage(error)}`);
      });
    return { name, readSettings };
  });
}

const toCanonicalPath = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));

const isDisabled = ({ disabled, enabled }: Fields) => String(disabled) === 'true' || String(enabled) === 'false';

/** Whether the entry runs `glovebox serve` on this same file, which is a common way to set up a client. */
function isGatewayToFile({ command, args }: Fields, file: ConfigFile): boolean {
  const commandLine = [command, args].flat().filter((arg) => typeof arg === 'string');
  const paths = commandLine.map((arg) => resolve(file.workspaceFolder, expandHome(arg.replace(/^--config=/, ''))));
  return commandLine.includes('serve') && paths.some((path) => toCanonicalPath(path) === toCanonicalPath(file.path));
}

async function readEntry(name: string, entry: unknown, key: string, file: ConfigFile): Promise<ServerSettings> {
  if (!isRecord(entry)) throw new Error(`${key} must be an object, with a "command" or a "url".`);
  const reader = new EntryReader(entry, key, file);
  const { fields } = reader;
  warnOfMisspeltKeys(reader);
  // `isDisabled` has already applied these two. Reading them refuses a value such as "yes".
  for (const key of ['disabled', 'enabled']) reader.readBoolean(key);
  refuseConfinedServer(reader);
  const commonOptions = {
    ...Object.fromEntries(PASSTHROUGH_KEYS.filter((key) => key in fields).map((key) => [key, fields[key]])),
    ...readToolFilter(reader),
  };
  if ('openapi' in fields) {
    const openapi = { ...readApiSource(reader), ...commonOptions };
    checkOpenApiOptions(key, openapi);
    return { options: { openapi }, policy: readToolPolicy(name, reader), reader };
  }
  const options = {
    ...(await readSource(reader)),
    ...(file.format === 'codex' && { connectTimeoutMs: readCodexTimeoutMs(reader) }),
    ...commonOptions,
  };
  checkMcpOptions(key, options);
  return { options, policy: readToolPolicy(name, reader), reader };
}

function warnOfMisspeltKeys({ fields, key: entryKey, file }: EntryReader): void {
  const knownKeys = file.format === 'codex' ? [...KNOWN_KEYS, ...CODEX_KEYS] : KNOWN_KEYS;
  for (const key of Object.keys(fields).filter((key) => !knownKeys.includes(key) && !FOREIGN_KEYS.includes(key))) {
    const suggestion = findClosest(key, knownKeys);
    if (suggestion) printWarning(`${file.path}: ${entryKey}.${key} is ignored. Did you mean "${suggestion}"?`);
  }
}

/** Reads the options that say how to reach the server: a URL, or a command. */
async function readSource(reader: EntryReader): Promise<Fields> {
  const { command, type } = reader.fields;
  const urlKey = URL_KEYS.find((key) => reader.fields[key]);
  if (!command && !urlKey) throw new Error(`${reader.key} needs a "command" or a "url".`);
  if (command && urlKey && typeof type !== 'string') {
    throw new Error(`${reader.key} has both a "command" and a "${urlKey}". Remove one.`);
  }
  return urlKey && (!command || type !== 'stdio') ? readHttpSource(reader, urlKey) : readStdioSource(reader);
}

function readHttpSource(reader: EntryReader, urlKey: string): Fields {
  return {
    url: reader.readString(urlKey),
    headers: { ...(reader.file.format === 'codex' && readCodexHeaders(reader)), ...reader.readRecord('headers') },
    // `"type": "http"` is not passed on, because clients such as VS Code still fall back to SSE with it.
    ...(reader.fields.type === 'sse' && { transport: 'sse' }),
  };
}

async function readStdioSource(reader: EntryReader): Promise<Fields> {
  const { fields, file } = reader;
  const env = {
    ...(file.format === 'codex' && readCodexEnv(reader)),
    ...('envFile' in fields && (await readEnvFile(reader))),
    ...reader.readRecord('env'),
    [ANCESTORS_VARIABLE]: [process.env[ANCESTORS_VARIABLE] ?? [], toCanonicalPath(file.path)].flat().join('\n'),
  };
  const command = expandHome(reader.readString('command').trim());
  return { command, args: reader.readList('args', env), env, cwd: reader.readPath('cwd') };
}

async function readEnvFile(reader: EntryReader): Promise<object> {
  const text = await readTextFile(reader.readPath('envFile')).catch((error) => {
    throw new Error(`${reader.key}.envFile cannot be read. ${getErrorMessage(error)}`);
  });
  return parseEnv(text);
}
