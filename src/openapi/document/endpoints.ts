// Lists a document's operations, names their tools, and applies the host's filters. No operation is read in full here.
import { isRecord } from '../../../sandbox/json.js';
import { createNameMatcher, listUnmatchedPatterns } from '../../modules/name-patterns.js';
import { UnusableSchemaError } from '../../schema/schema.js';
import { didYouMean } from '../../util/suggest.js';
import type { OpenApiOperation, OpenApiOptions, OperationFilter } from '../options.js';
import { type ApiDocument, asList, asPart, asText, type Part } from './document.js';

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace']);

/** An operation as the document has it. */
export interface Endpoint {
  readonly summary: OpenApiOperation;
  readonly pathItem: Part;
  readonly source: Part;
}

/** Calls `warn` for each path that cannot be read. */
export function listEndpoints(document: ApiDocument, warn: (warning: string) => void): Endpoint[] {
  const endpoints: Endpoint[] = [];
  const idCounts = new Map<string, number>();
  for (const [path, value] of Object.entries(asPart(document.root.paths))) {
    if (path.startsWith('x-')) continue;
    try {
      const pathItem = document.resolve(value);
      for (const [key, source] of Object.entries(pathItem)) {
        if (!METHODS.has(key) || !isRecord(source)) continue;
        const method = key.toUpperCase();
        const operationId = asText(source.operationId);
        if (operationId) idCounts.set(operationId, (idCounts.get(operationId) ?? 0) + 1);
        const details = { tags: asList(source.tags).map(String), deprecated: source.deprecated === true };
        endpoints.push({
          summary: { name: `${method} ${path}`, operationId, method, path, ...details },
          pathItem,
          source,
        });
      }
    } catch (error) {
      if (!(error instanceof UnusableSchemaError)) throw error;
      warn(`leaves out the path ${path}: ${error.message}`);
    }
  }
  // No operation gets an id that two share, so reordering the document cannot change what a name calls.
  const reservedNames = new Set(['then', ...endpoints.map(({ summary }) => summary.name)]);
  for (const { summary } of endpoints) {
    const { operationId: id } = summary;
    if (id && idCounts.get(id) === 1 && !reservedNames.has(id)) summary.name = id;
  }
  return endpoints;
}

/** A pattern may match either of these. */
const listNames = ({ name, operationId = name }: OpenApiOperation) => [name, operationId];

function createMatcher(filter: OperationFilter): (operation: OpenApiOperation) => boolean {
  if (typeof filter === 'function') return (operation) => filter({ ...operation });
  const matchesName = createNameMatcher(filter);
  return (operation) => listNames(operation).some(matchesName);
}

/**
 * Returns the endpoints to expose. Calls `warn` for each name in the options that matches nothing, because a misspelt
 * name in `exclude` would silently leave an operation exposed.
 */
export function filterEndpoints(
  endpoints: readonly Endpoint[],
  { include = ['*'], exclude = [], annotations = {} }: OpenApiOptions,
  warn: (warning: string) => void,
): Endpoint[] {
  const names = endpoints.map(({ summary }) => summary.name);
  const warnOfUnknown = (option: string, name: string) =>
    warn(`has no operation '${name}', which ${option} names.${didYouMean(name, names)}`);
  const namesAndIds = endpoints.flatMap(({ summary }) => listNames(summary));
  for (const [option, filter] of Object.entries({ include, exclude })) {
    if (typeof filter === 'function') continue;
    for (const pattern of listUnmatchedPatterns(filter, namesAndIds)) warnOfUnknown(option, pattern);
  }
  const knownNames = new Set(names);
  for (const name of Object.keys(annotations)) if (!knownNames.has(name)) warnOfUnknown('annotations', name);
  const isIncluded = createMatcher(include);
  const isExcluded = createMatcher(exclude);
  return endpoints.filter(({ summary }) => isIncluded(summary) && !isExcluded(summary));
}
