// The `outputSchemas` option, which gives a schema to tools whose server declares none. A pinned schema describes the
// value that scripts already get from such a tool, so it adds a type and a check, and never changes the value.
import type { JsonSchema } from '../../../declarations/index.js';
import { isRecord } from '../../../sandbox/json.js';
import { fromJsonSchema } from '../../schema/json-schema/index.js';
import { type Check, is } from '../../util/check-options.js';
import type { McpSettings, McpTool } from './options.js';

/** A server's malformed schema is repaired. The host's own is refused, because the host can correct it. */
export const checkOutputSchemas: Check = (schemas, label) => {
  is.matching((value) => isRecord(value) && !(Symbol.iterator in value), 'an object, by tool name')(schemas, label);
  for (const [tool, schema] of Object.entries(schemas ?? {})) {
    // The schemas of zod and other libraries have methods, and would otherwise be read as JSON Schema that allows anything.
    if (!isRecord(schema) || Object.values(schema).some((field) => typeof field === 'function') || '_zod' in schema) {
      throw new TypeError(`${label}.${tool} must be a JSON Schema object.`);
    }
    const [fault] = fromJsonSchema(schema as JsonSchema, 'output').faults ?? [];
    if (fault) throw new TypeError(`${label}.${tool} is not a valid JSON Schema: ${fault}`);
    if (![schema.type ?? 'object'].flat().includes('object')) {
      throw new TypeError(
        `${label}.${tool} must describe the object that scripts get. A list or text is in that object's field 'result'.`,
      );
    }
  }
};

const declaresOutput = ({ outputSchema }: McpTool) => outputSchema !== undefined && outputSchema !== null;

/** Returns the host's schema for a tool, unless the server declares one. */
export function findPinnedSchema(definition: McpTool, { outputSchemas = {} }: McpSettings): JsonSchema | undefined {
  const isPinned = Object.hasOwn(outputSchemas, definition.name) && !declaresOutput(definition);
  return isPinned ? outputSchemas[definition.name] : undefined;
}

/**
 * Returns a warning for each pinned schema that is not used. A tool with its own schema gives scripts its value as it
 * is, with no `success` or `result` added, so the pinned one would no longer describe it.
 */
export function listUnusedSchemaWarnings(
  moduleName: string,
  definitions: readonly McpTool[],
  { outputSchemas = {} }: McpSettings,
): string[] {
  return definitions
    .filter((definition) => Object.hasOwn(outputSchemas, definition.name) && declaresOutput(definition))
    .map(
      ({ name }) =>
        `The MCP server '${moduleName}' declares its own outputSchema for '${name}', so the one in outputSchemas is not used.`,
    );
}
