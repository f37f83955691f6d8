// Gives each user an executor of their own, with the tools that `gateway.tools` selects for them.
import type { Executor } from '../../executor.js';
import type { ToolFilter } from '../../modules/filter-toolsets.js';
import type { Toolset } from '../../modules/toolset.js';
import { matchesWildcard } from '../../util/wildcard.js';
import type { GatewayConfig } from '../config/gateway.js';
import type { ServerManager } from '../server-manager.js';
import { printWarning } from '../terminal.js';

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
    included.some((matches) => matches(tool)) &&
    !excluded.some((matches) => matches(tool)) &&
    (configFilter ? configFilter(tool) : true);
  return servers.buildExecutor({ ...own, tools: filter });
}

/**
 * A pattern is `module` or `module.tool`. Either name may have dots of its own, so each dot is tried as the one between
 * them. Matching the joined name instead would let `crm.*` select the tools of a module named `crm.admin`.
 */
function parsePattern(text: string): (name: ToolName) => boolean {
  const parts = text.replace(/^!/, '').split('.');
  const dotCount = Math.max(parts.length - 1, 1);
  const splits = Array.from({ length: dotCount }, (_, index) => ({
    module: parts.slice(0, index + 1).join('.'),
    tool: parts.length === 1 ? '*' : parts.slice(index + 1).join('.'),
  }));
  return ({ module, tool }) =>
    splits.some((split) => matchesWildcard(split.module, module) && matchesWildcard(split.tool, tool));
}

/** A misspelt pattern selects nothing, which for an exclusion means that the tool stays available. */
export function warnOfUnmatchedPatterns(tools: GatewayConfig['tools'], toolsets: readonly Toolset[]): void {
  const names = toolsets.flatMap(({ name, tools }) => [...tools.keys()].map((tool) => ({ module: name, tool })));
  for (const pattern of new Set(Object.values(tools ?? {}).flat())) {
    if (names.some(parsePattern(pattern))) continue;
    printWarning(`gateway.tools has the pattern '${pattern}', which matches no tool of the servers that are up.`);
  }
}
