// Gives each user an executor of their own, with the tools that `gateway.tools` selects for them.
import type { Executor } from '../../executor.js';
import type { ToolFilter } from '../../modules/filter-toolsets.js';
import type { Toolset } from '../../modules/toolset.js';
import { didYouMean } from '../../util/suggest.js';
import { matchesWildcard } from '../../util/wildcard.js';
import type { GatewayConfig } from '../config/gateway.js';
import type { ServerManager } from '../server-manager.js';
import { printWarning } from '../terminal.js';
import { DEFAULT_USER } from './credentials.js';

type ToolName = { module: string; tool: string };

/** Returns `undefined` if `tools` is given and has no entry for this user. */
export function buildUserExecutor(
  servers: ServerManager,
  tools: GatewayConfig['tools'],
  userId: string,
): Executor | undefined {
  const { context, tools: configFilter } = servers.config.options;
  const own = { scope: userId, context: { ...context, userId } };
  if (!tools) return servers.buildExecutor(own);
  const entries = Object.entries(tools).filter(([users]) => matchesWildcard(users, userId));
  if (entries.length === 0) return undefined;
  const patterns = entries.flatMap(([, list]) => list);
  const included = patterns.filter((pattern) => !pattern.startsWith('!')).map(parsePattern);
  const excluded = patterns.filter((pattern) => pattern.startsWith('!')).map(parsePattern);
  const filter: ToolFilter = (tool) =>
    included.some((pattern) => pattern.matches(tool)) &&
    !excluded.some((pattern) => pattern.matches(tool)) &&
    (configFilter ? configFilter(tool) : true);
  // A filter cannot hide a module that has no tools, such as the notice for a server that lacks a login.
  const isOffered = (module: string) =>
    included.some((pattern) => pattern.matchesModule(module)) &&
    !excluded.some((pattern) => pattern.matches({ module, tool: '' }));
  return servers.buildExecutor({ ...own, tools: filter }, isOffered);
}

/**
 * A pattern is `module` or `module.tool`. Either name may have dots of its own, so each dot is tried as the one between
 * them. Matching the joined name instead would let `crm.*` select the tools of a module named `crm.admin`.
 */
function parsePattern(text: string) {
  const name = text.replace(/^!/, '');
  const splits = [...name.matchAll(/\./g)].map(({ index }) => ({
    module: name.slice(0, index),
    tool: name.slice(index + 1),
  }));
  if (splits.length === 0 || !name.includes('*')) splits.push({ module: name, tool: '*' });
  return {
    matches: ({ module, tool }: ToolName) =>
      splits.some((split) => matchesWildcard(split.module, module) && matchesWildcard(split.tool, tool)),
    matchesModule: (module: string) => splits.some((split) => matchesWildcard(split.module, module)),
  };
}

/** A misspelt pattern selects nothing, which for an exclusion means that the tool stays available. */
export function warnOfUnmatchedPatterns({ tools, tokens, jwt }: GatewayConfig, toolsets: readonly Toolset[]): void {
  // With JWTs, the users are not known in advance.
  const ids = [...Object.keys(tokens ?? {}), DEFAULT_USER];
  for (const users of jwt ? [] : Object.keys(tools ?? {})) {
    if (ids.some((id) => matchesWildcard(users, id))) continue;
    printWarning(`gateway.tools has an entry for '${users}', but no such user has a token.${didYouMean(users, ids)}`);
  }
  const names = toolsets.flatMap(({ name, tools }) => [...tools.keys()].map((tool) => ({ module: name, tool })));
  for (const pattern of new Set(Object.values(tools ?? {}).flat())) {
    if (names.some(parsePattern(pattern).matches)) continue;
    printWarning(`gateway.tools has the pattern '${pattern}', which matches no tool of the servers that are up.`);
  }
}
