// Loads the file that --config names: either an MCP client's config, or code that exports an executor's options.
import { realpathSync } from 'node:fs';
import { isRecord } from '../../../sandbox/json.js';
import { createExecutor, type ExecutorOptions } from '../../executor.js';
import { didYouMean } from '../../util/suggest.js';
import { CliError, getErrorMessage } from '../errors.js';
import { readTextFile } from '../files.js';
import { onShutdown } from '../shutdown.js';
import { type ConfigFile, describeConfigFile, getAt, isToml } from './config-file.js';
import { importConfig } from './import-config.js';
import { parseJson } from './parse-json.js';
import { parseToml } from './parse-toml.js';
import { selectSecrets, warnOfUnusedSecrets } from './secrets.js';
import { parseServers, type ServerEntry } from './servers.js';

export interface Config {
  servers: ServerEntry[];
  options: ExecutorOptions;
  /** The file, if there is one. Its `gateway` section is read only by the commands that serve HTTP. */
  file?: ConfigFile;
}

/** The places where MCP clients keep servers in their config files. The last two are for VS Code's settings.json. */
const SERVER_SECTION_PATHS = [['mcpServers'], ['servers'], ['mcp', 'servers'], ['mcp.servers']];
const CODEX_SECTION_PATHS = [['mcp_servers']];

export async function loadConfig(file: string | undefined): Promise<Config> {
  if (!file) return { servers: [], options: { modules: [] } };
  const text = await readTextFile(file);
  const config = /\.[cm]?[jt]s$/i.test(file) ? await loadCodeConfig(file) : parseClientConfig(file, text);
  const names = [...config.options.modules, ...config.servers].map(({ name }) => name);
  const duplicate = names.find((name, index) => names.indexOf(name) !== index);
  if (duplicate !== undefined) throw new CliError(`${file}: two servers or modules are named '${duplicate}'.`);
  warnOfUnusedSecrets(file, config.options.secrets, names);
  return config;
}

function parseClientConfig(file: string, text: string): Config {
  const content = isToml(file) ? parseToml(file, text) : parseJson(file, text);
  const root = isRecord(content) ? content : {};
  const configFile = describeConfigFile(file, root);
  const sections = (isToml(file) ? CODEX_SECTION_PATHS : SERVER_SECTION_PATHS).flatMap((path) => {
    const section = getAt(root, path);
    return section === undefined ? [] : [parseServers(section, path.join('.'), configFile)];
  });
  if (sections.length > 0) return { servers: sections.flat(), options: readOptions(configFile), file: configFile };
  const expected = isToml(file) ? '[mcp_servers.NAME] table' : '"mcpServers" or "servers" at the top';
  const misspelt = Object.keys(root).find((key) => didYouMean(key, ['mcpServers', 'servers']));
  throw new CliError(`${file}: it has no ${expected}${misspelt ? `, but has "${misspelt}"` : ''}.`);
}

async function loadCodeConfig(file: string): Promise<Config> {
  const exported = await importConfig(file, realpathSync(file));
  const { mcpServers, gateway, modules = [], ...rest } = exported;
  // A module from connectMcp may have a server process that must be stopped.
  for (const module of Array.isArray(modules) ? modules : []) onShutdown(() => module?.close?.());
  if (mcpServers === undefined && exported.modules === undefined) {
    throw new CliError(`${file}: it must export modules, as in \`export default { modules: [weather] }\`.`);
  }
  const options = checkExecutorOptions(file, { ...rest, modules } as ExecutorOptions);
  const configFile = describeConfigFile(file, { gateway });
  return { servers: parseServers(mcpServers ?? {}, 'mcpServers', configFile), options, file: configFile };
}

/** Reads the executor's options that a client's config can have. A `scripts` that is no array is the client's own. */
function readOptions({ path, root: { scripts, timeZone } }: ConfigFile): ExecutorOptions {
  const options = { modules: [], ...(Array.isArray(scripts) && { scripts }), ...(timeZone != null && { timeZone }) };
  return checkExecutorOptions(path, options as ExecutorOptions);
}

function checkExecutorOptions(file: string, options: ExecutorOptions): ExecutorOptions {
  try {
    // The executor is discarded. Creating it checks the options, so that an error can name the config file.
    createExecutor({ ...options, secrets: selectSecrets(options.secrets) });
  } catch (error) {
    throw new CliError(
      `${file}: ${getErrorMessage(error).replace('The options argument of createExecutor', 'a config')}`,
    );
  }
  return options;
}
