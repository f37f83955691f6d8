// Builds a module from an OpenAPI document. document/ reads the operations, tools/ gives each its schemas, and http/
// makes the calls.
import type { JsonSchema } from '../../declarations/index.js';
import { createEmptyToolset, listWarnings, withTools } from '../modules/build-toolset.js';
import { type Module, TOOLSET, type ToolAnnotations } from '../modules/toolset.js';
import { asPart, asText } from './document/document.js';
import { filterEndpoints, listEndpoints } from './document/endpoints.js';
import { loadDocument } from './document/load.js';
import { readSecuritySchemes } from './document/security.js';
import { Servers } from './document/servers.js';
import { listCredentialOrigins } from './http/credentials.js';
import { checkOpenApiOptions, type OpenApiOptions } from './options.js';
import { createToolBuilder, type OperationTool } from './tools/tool.js';

/** A tool, in the form in which an MCP server would list it. Each schema is built when it is first read. */
export interface OpenApiTool {
  readonly name: string;
  readonly title: string | undefined;
  readonly description: string | undefined;
  readonly method: string;
  readonly path: string;
  readonly annotations: ToolAnnotations;
  readonly inputSchema: JsonSchema;
  readonly outputSchema: JsonSchema;
}

export interface OpenApiModule<Locals = unknown> extends Module<Locals> {
  /** The tools that scripts can call. */
  readonly tools: readonly OpenApiTool[];
}

/**
 * Returns a module with one tool for each operation of a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document. Throws a
 * `ModuleError` if the document cannot be loaded. An operation that cannot be used is left out, with a warning.
 */
export async function moduleFromOpenApi<Locals = unknown>(
  name: string,
  given: OpenApiOptions<Locals>,
): Promise<OpenApiModule<Locals>> {
  checkOpenApiOptions(`moduleFromOpenApi('${name}')`, given);
  const options = { ...given } as OpenApiOptions;
  const document = await loadDocument(name, options);

  const warnings: string[] = [];
  function warn(predicate: string): void {
    const warning = `The API '${name}' ${predicate}`;
    warnings.push(warning);
    process.emitWarning(warning, { code: 'GLOVEBOX_OPENAPI' });
  }

  const { headers, outputValidation = 'warn', description = asText(asPart(document.root.info).title) } = options;
  const servers = new Servers(document, options);
  const hostHeaders = typeof headers === 'object' ? Object.keys(headers) : [];
  const api = { document, servers, schemes: readSecuritySchemes(document), hostHeaders, warn };
  const endpoints = listEndpoints(document, warn);
  const buildTool = createToolBuilder(api, endpoints, options);
  const toolset = withTools(
    createEmptyToolset({ name, description, outputValidation, timeoutMs: options.timeoutMs }),
    filterEndpoints(endpoints, options, warn).map((endpoint) => [endpoint.summary.name, () => buildTool(endpoint)]),
  );
  const tools = [...toolset.tools.values()] as OperationTool[];
  for (const problem of [...servers.describeUnusedVariables(), ...describeServerProblems(tools, options)])
    warn(problem);

  return {
    name,
    tools: tools.map(describeTool),
    // A fault in a schema may come to light only when its tool is first used.
    get warnings() {
      return [...listWarnings(toolset), ...warnings];
    },
    [TOOLSET]: () => toolset,
  };
}

function describeServerProblems(tools: readonly OperationTool[], options: OpenApiOptions): string[] {
  const named = listCredentialOrigins(options);
  return [...new Set(tools.map(({ operation }) => operation.server?.origin))].flatMap((origin) => {
    if (origin === undefined)
      return ['has operations with no full server address, which cannot be called. Give it a baseUrl.'];
    if (!options.headers || named.includes(origin)) return [];
    return [`will not send its headers to ${origin}. To allow that, name it in baseUrl or credentialOrigins.`];
  });
}

function describeTool({ name, title, description, annotations, operation, input, output }: OperationTool): OpenApiTool {
  return {
    name,
    title,
    description,
    method: operation.method,
    path: operation.path,
    annotations,
    get inputSchema() {
      return input.json;
    },
    get outputSchema() {
      return output.json;
    },
  };
}
