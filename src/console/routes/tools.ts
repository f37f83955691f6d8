// The Tools page: each server's health, a search of the tools, and their declarations.
import { getCatalogue } from '../../catalogue/catalogue.js';
import { rankTools } from '../../catalogue/ranking.js';
import { TOOLSETS } from '../../executor.js';
import type { Toolset } from '../../modules/toolset.js';
import { getOrCreate } from '../../util/memoize.js';
import { canSee, isLimited } from '../access.js';
import { type ModuleRow, TOOLS_PER_PAGE, type ToolRow, type ToolsView } from '../api-types.js';
import { HttpError, readIndexParam, requireParam } from '../http.js';
import type { Route, RouteContext } from './route.js';

const MAX_QUERY_CHARS = 500;
const MAX_DESCRIPTION_CHARS = 300;

/** `rankTools` keeps an index for each array that it is given, so the same tools must always be the same array. */
const rankedToolsets = new WeakMap<object, readonly Toolset[]>();

/** Finds the tools of the scope that was asked for. A limited identity gets its first scope's by default. */
async function findToolsets({ params, identity, options }: RouteContext) {
  const scope = params.get('scope') || identity.scopes?.[0];
  const executor = canSee(identity, scope) ? await options.executorFor?.(scope) : undefined;
  return { scope, hasExecutor: executor !== undefined, toolsets: executor?.[TOOLSETS]() ?? [] };
}

export const getTools: Route<ToolsView> = async (context) => {
  const { params } = context;
  const { toolsets, ...owner } = await findToolsets(context);
  const module = params.get('module');
  const query = (params.get('query') ?? '').slice(0, MAX_QUERY_CHARS).trim();
  const matches = searchTools(toolsets, query).filter((row) => !module || row.module === module);
  const start = readIndexParam(params, 'page') * TOOLS_PER_PAGE;
  return {
    ...owner,
    modules: await listModules(context, toolsets),
    tools: matches.slice(start, start + TOOLS_PER_PAGE),
    total: matches.length,
  };
};

async function listModules({ identity, options }: RouteContext, toolsets: readonly Toolset[]): Promise<ModuleRow[]> {
  const rows = new Map<string, ModuleRow>();
  for (const { name, tools, disabled } of toolsets) {
    rows.set(name, { name, status: 'up', tools: tools.size, disabled: [...disabled] });
  }
  for (const { name, status, message } of (await options.servers?.()) ?? []) {
    const row = rows.get(name);
    // Somebody who is limited to some scopes must not learn of other scopes' servers.
    if (row || !isLimited(identity)) rows.set(name, { tools: 0, disabled: [], ...row, name, status, message });
  }
  return [...rows.values()];
}

/** Returns the tools whose name holds the query, and then those that a model's search would find. */
function searchTools(toolsets: readonly Toolset[], query: string): ToolRow[] {
  const rows = toolsets.flatMap(({ name: module, tools }) =>
    [...tools.values()].map(({ name: tool, title, description = title ?? '', annotations, trusted }) => ({
      module,
      tool,
      description:
        description.length > MAX_DESCRIPTION_CHARS
          ? `${description.slice(0, MAX_DESCRIPTION_CHARS).toWellFormed()}…`
          : description,
      readOnly: trusted && annotations.readOnlyHint === true,
    })),
  );
  if (!query) return rows;
  const rowsByName = new Map(rows.map((row) => [JSON.stringify([row.module, row.tool]), row]));
  const named = rows.filter(({ module, tool }) => `${module}.${tool}`.toLowerCase().includes(query.toLowerCase()));
  const ranked = rankTools(
    query,
    getOrCreate(rankedToolsets, getCatalogue(toolsets), () => toolsets),
  ).flatMap(({ module, tool }) => rowsByName.get(JSON.stringify([module, tool])) ?? []);
  return [...new Set([...named, ...ranked])];
}

export const getDeclaration: Route<{ declaration: string }> = async (context) => {
  const [module, name] = [requireParam(context.params, 'module'), requireParam(context.params, 'tool')];
  const toolset = (await findToolsets(context)).toolsets.find((each) => each.name === module);
  const tool = toolset?.tools.get(name);
  if (!toolset || !tool) throw new HttpError(404, 'not_found', 'There is no such tool.');
  // A search of this one tool gives its declaration with only the types that it needs. It is given no learned
  // shapes, because those come from users' results.
  const { sharedToolset: _shared, ...fields } = toolset;
  return { declaration: getCatalogue([{ ...fields, tools: new Map([[name, tool]]) }]).answerSearch(name).text };
};
