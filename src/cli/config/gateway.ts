// Reads the config's `gateway` section: who may sign in, which tools they get, and the limits on their requests.
// It refuses unknown keys, because a misspelt one could leave a restriction off.
import { formatPath, isRecord } from '../../../sandbox/json.js';
import { JWT_OPTIONS, type JwtOptions } from '../../gateway/jwt.js';
import { checkStrings, HTTP_GATEWAY_OPTIONS, type HttpGatewayOptions } from '../../gateway/options.js';
import { checkToken, maskId } from '../../gateway/tokens.js';
import { createPool, type Pool, type PoolOptions } from '../../pool/pool.js';
import { type Check, checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { didYouMean } from '../../util/suggest.js';
import { CliError, getErrorMessage } from '../errors.js';
import type { Config } from './config.js';
import { type ConfigFile, getAt } from './config-file.js';
import { expandVariables } from './variables.js';

type PassedOptions = 'allowedHosts' | 'allowedOrigins' | 'selfApprove' | 'maxBodyBytes' | 'maxRequestsPerMinute';

export interface GatewayConfig extends Pick<HttpGatewayOptions, PassedOptions> {
  /** The address at which people reach the gateway. The console is there, and MCP is at `mcp` under it. */
  url?: string;
  /** Each user's token, under their id. */
  tokens?: Record<string, string>;
  jwt?: Omit<JwtOptions, 'excludedAudience'>;
  /** Patterns of tools, under patterns of users' ids. Without it, every user has every tool. */
  tools?: Record<string, string[]>;
  console?: ConsoleConfig;
  pool?: PoolOptions;
}

export interface ConsoleConfig {
  tokens?: Record<string, { token: string; role: 'viewer' | 'approver' }>;
  /** The tokens come from the issuer of `gateway.jwt`. The two lists hold patterns of ids. */
  jwt?: { audience: string; approvers?: string[]; viewers?: string[] };
}

// A Map in a config in code would be read as empty.
const checkById = is.matching(
  (value) => isRecord(value) && !(Symbol.iterator in value),
  "an object, with each entry under a person's id",
);

/** Builds the check of an object whose keys are people's ids. */
function byId(check: Check, formatId = (id: string) => id): Check {
  return (value, label) => {
    checkById(value, label);
    if (Object.hasOwn(value ?? {}, '')) throw new TypeError(`${label} has an empty id.`);
    for (const [id, entry] of Object.entries(value ?? {})) is.required(check)(entry, formatPath(label, [formatId(id)]));
  };
}

const { excludedAudience: _, ...JWT_CHECKS } = JWT_OPTIONS;
const checkRole = is.matching((role) => role === 'viewer' || role === 'approver', '"viewer" or "approver"');

const GATEWAY_CHECKS: OptionChecks<GatewayConfig> = {
  url: HTTP_GATEWAY_OPTIONS.url,
  allowedHosts: HTTP_GATEWAY_OPTIONS.allowedHosts,
  allowedOrigins: HTTP_GATEWAY_OPTIONS.allowedOrigins,
  selfApprove: HTTP_GATEWAY_OPTIONS.selfApprove,
  maxBodyBytes: HTTP_GATEWAY_OPTIONS.maxBodyBytes,
  maxRequestsPerMinute: HTTP_GATEWAY_OPTIONS.maxRequestsPerMinute,
  tokens: byId(checkToken, maskId),
  jwt: is.object(JWT_CHECKS),
  tools: byId(checkStrings),
  pool: is.anything,
  console: is.object({
    tokens: byId(is.object({ token: checkToken, role: is.required(checkRole) }), maskId),
    jwt: is.object({ audience: JWT_CHECKS.audience, approvers: checkStrings, viewers: checkStrings }),
  }),
};

/** Gemini CLI has these lists in a `tools` section of its own. */
const GEMINI_TOOL_LISTS = ['core', 'allowed', 'exclude', 'confirmationRequired', 'sandboxAllowedPaths'];

export function readGatewayConfig(file: ConfigFile | undefined): GatewayConfig {
  if (!file) return {};
  try {
    refuseMisplacedKeys(file);
    // Codex has no variables, but this section is Glovebox's own, and its tokens should not be in the file.
    const section = expandStrings(file.root.gateway ?? {}, 'gateway', { ...file, format: 'common' });
    checkOptions('gateway', section, GATEWAY_CHECKS, 'gateway.');
    checkAudiences(section as GatewayConfig);
    if (/\/mcp\/?$/.test((section as GatewayConfig).url ?? '')) {
      throw new Error('gateway.url must not end in /mcp. The console is at that address, and MCP is at /mcp under it.');
    }
    return section as GatewayConfig;
  } catch (error) {
    throw new CliError(`${file.path}: ${getErrorMessage(error)}`);
  }
}

/** Returns the pool that a config in code exports, or else creates one with the options in `gateway.pool`. */
export function choosePool({ options, file }: Config, { pool }: GatewayConfig): Pool {
  if (options.pool && pool) throw new CliError(`${file?.path}: it has both pool and gateway.pool. Remove one.`);
  try {
    return options.pool ?? createPool(pool);
  } catch (error) {
    throw new CliError(`${file?.path}: gateway.pool: ${getErrorMessage(error)}`);
  }
}

/** The rest of the file may hold any of a client's own settings, so only these mistakes can be told from those. */
function refuseMisplacedKeys({ root }: ConfigFile): void {
  for (const key of Object.keys(root).filter((key) => key !== 'gateway')) {
    if (isGatewaySetting(key, root[key])) throw new Error(`${key} belongs in the "gateway" section.`);
    const suggestion = root.gateway === undefined && didYouMean(key, ['gateway']);
    if (suggestion) throw new Error(`it has a section "${key}".${suggestion}`);
  }
}

function isGatewaySetting(key: string, value: unknown): boolean {
  if (key === 'console') return (getAt(value, ['tokens']) ?? getAt(value, ['jwt'])) !== undefined;
  if (key !== 'tools') return Object.hasOwn(GATEWAY_CHECKS, key) && key !== 'url';
  const entries = Object.entries(isRecord(value) ? value : {});
  return entries.some(([name, list]) => Array.isArray(list) && !GEMINI_TOOL_LISTS.includes(name));
}

function expandStrings(value: unknown, key: string, file: ConfigFile): unknown {
  if (typeof value === 'string') return expandVariables(value, key, file);
  if (Array.isArray(value)) return value.map((item, index) => expandStrings(item, `${key}[${index}]`, file));
  if (!isRecord(value) || Symbol.iterator in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, expandStrings(item, formatPath(key, [name]), file)]),
  );
}

function checkAudiences({ jwt, console: { jwt: consoleJwt } = {} }: GatewayConfig): void {
  if (!consoleJwt) return;
  if (!jwt) throw new Error('gateway.console.jwt needs gateway.jwt, which names the issuer.');
  if (consoleJwt.audience === jwt.audience) {
    throw new Error('gateway.console.jwt.audience must differ from gateway.jwt.audience, or users could approve runs.');
  }
  if (!consoleJwt.approvers && !consoleJwt.viewers) {
    throw new Error('gateway.console.jwt needs "approvers" or "viewers", or nobody could sign in.');
  }
}
