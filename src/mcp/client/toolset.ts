// Builds one module's toolset from its server's tool list. It applies the host's filters and trust settings, and binds
// each tool to the module's connection.
import type { Json } from '../../../sandbox/json.js';
import { CONTEXT_KEY, SECRETS_KEY, type ToolExtra } from '../../modules/extra.js';
import { addEnvelopeInPlace } from '../../modules/json-values.js';
import { createNameMatcher, listUnmatchedPatterns } from '../../modules/name-patterns.js';
import type { Tool, Toolset } from '../../modules/toolset.js';
import { resolveAnnotations } from '../../modules/trust.js';
import { didYouMean } from '../../util/suggest.js';
import { truncate } from '../../util/text.js';
import type { Connection, ServerListing } from './connection.js';
import type { McpSettings, McpTool } from './options.js';
import { findPinnedSchema } from './pinned-schemas.js';
import { readServerResult } from './results.js';
import { getSharedToolset } from './shared-toolsets.js';

/** The most of a server's instructions that the model is shown. They are part of every request to the model. */
const MAX_INSTRUCTIONS_CHARS = 4000;

export function buildToolset(
  name: string,
  { tools: definitions, instructions = '' }: ServerListing,
  settings: McpSettings,
  connection: Connection,
): Toolset {
  const { outputValidation = 'error', include, exclude } = settings;
  const shownInstructions = settings.includeInstructions ? truncate(instructions.trim(), MAX_INSTRUCTIONS_CHARS) : '';
  const description = [settings.description, shownInstructions].filter(Boolean).join('\n\n') || undefined;
  const isIncluded = createNameMatcher(include ?? ['*']);
  const isExcluded = createNameMatcher(exclude ?? []);
  const exposed = definitions.filter(({ name }) => isIncluded(name) && !isExcluded(name));
  const sharedToolset = getSharedToolset(
    { name, description, outputValidation },
    exposed.map((definition) => ({
      ...definition,
      outputSchema: findPinnedSchema(definition, settings) ?? definition.outputSchema,
    })),
  );
  const tools = new Map<string, Tool>();
  for (const definition of exposed) {
    const tool = sharedToolset.tools.get(definition.name);
    const bind = findPinnedSchema(definition, settings) ? bindPinnedTool : bindTool;
    if (tool) tools.set(tool.name, bind(tool, definition, settings, connection));
  }
  return { ...sharedToolset, timeoutMs: settings.timeoutMs, tools, sharedToolset };
}

/**
 * Returns a warning for each tool that the settings name and the server does not have. Without it, a misspelt name in
 * `exclude` would silently leave the tool exposed.
 */
export function listUnknownToolWarnings(
  moduleName: string,
  definitions: readonly McpTool[],
  { include, exclude, annotations, outputSchemas }: McpSettings,
): string[] {
  const knownNames = definitions.map(({ name }) => name);
  const knownSet = new Set(knownNames);
  const listUnknownKeys = (byTool: object = {}) => Object.keys(byTool).filter((name) => !knownSet.has(name));
  const unknownNames = {
    include: listUnmatchedPatterns(include ?? [], knownNames),
    exclude: listUnmatchedPatterns(exclude ?? [], knownNames),
    annotations: listUnknownKeys(annotations),
    outputSchemas: listUnknownKeys(outputSchemas),
  };
  return Object.entries(unknownNames).flatMap(([option, names]) =>
    names.map((name) => {
      const suggestion = didYouMean(name, knownNames);
      return `The MCP server '${moduleName}' has no tool '${name}', which ${option} names.${suggestion}`;
    }),
  );
}

function bindTool(tool: Tool, definition: McpTool, settings: McpSettings, connection: Connection): Tool {
  const annotatedTool = { ...tool, ...resolveAnnotations(tool.name, definition.annotations, settings) };
  return {
    ...annotatedTool,
    async invoke(input, extra) {
      const { signal, reportProgress: onProgress } = extra;
      const _meta = buildRequestMeta(extra, settings);
      const params = { name: tool.name, arguments: input as Record<string, unknown>, _meta };
      return readServerResult(await connection.callTool({ definition, params, signal, onProgress }), annotatedTool);
    },
  };
}

/** Reads the result as that of a tool with no schema, so that scripts get the same value as without `outputSchemas`. */
function bindPinnedTool(tool: Tool, definition: McpTool, settings: McpSettings, connection: Connection): Tool {
  const untypedTool = bindTool({ ...tool, output: undefined }, definition, settings, connection);
  return {
    ...untypedTool,
    output: tool.output && { ...tool.output, warnsOnce: true },
    outputValidation: settings.outputValidation ?? 'warn',
    async invoke(input, extra) {
      const { value, ...rest } = await untypedTool.invoke(input, extra);
      return { ...rest, value: addEnvelopeInPlace(value as Json | undefined) };
    },
  };
}

/** Builds a request's `_meta`, which carries this module's secrets and, if the host opted in, the context. */
function buildRequestMeta({ _meta }: ToolExtra, { sendContext }: McpSettings): Record<string, unknown> {
  const secrets = _meta[SECRETS_KEY] as object;
  return {
    ...(sendContext && { [CONTEXT_KEY]: _meta[CONTEXT_KEY] }),
    ...(Object.keys(secrets).length > 0 && { [SECRETS_KEY]: secrets }),
  };
}
