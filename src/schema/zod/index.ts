// Wraps a zod schema as a `Schema`. zod itself does the validation, because the JSON Schema that it generates leaves
// out refinements and transforms.
import { z } from 'zod';
import type { Direction } from '../../../declarations/index.js';
import type { Path } from '../../../sandbox/json.js';
import { once } from '../../util/memoize.js';
import { isLarge } from '../large-values.js';
import { convertToJsonSchema, type Issue, type Schema } from '../schema.js';
import { acceptJsonForms } from './from-json.js';
import { patchForLargeValues } from './patches.js';
import { getDef, listSchemas, type ZodSchema } from './traverse.js';

/** These return the object that they are given. Only the developer's own code can check its contents. */
const PASS_THROUGH_TYPES = ['any', 'unknown', 'custom'];

/** zod has an issue for each wrong key of a record, however large. Converting them all would block the host. */
const MAX_ISSUES = 10_000;

export function fromZod(source: ZodSchema, direction: Direction): Schema {
  const json = convertToJsonSchema(() => buildJsonSchema(source, direction, []));
  const schema = acceptJsonForms(source);
  const getPatchedSchema = once(() => patchForLargeValues(schema));
  const parts = listSchemas(source);
  const runsUserCode = parts.some(mayBeAsync);
  // A synchronous parse is several times as fast, but it would start an async refinement and never await its promise.
  const parse = runsUserCode ? z.safeParseAsync : z.safeParse;
  return {
    json,
    parses: true,
    mayShareCheckedParts: runsUserCode && parts.some((part) => PASS_THROUGH_TYPES.includes(getDef(part).type)),
    prepare() {},
    async validate(value) {
      const { success, data, error } = await parse(isLarge(value) ? getPatchedSchema() : schema, value);
      return success ? { value: data } : { issues: convertIssues(error.issues.slice(0, MAX_ISSUES), []) };
    },
  };
}

/** Returns whether a schema runs the developer's own code, which may return a promise. */
function mayBeAsync(schema: ZodSchema): boolean {
  const { type, checks = [] } = getDef(schema);
  const runsUserCode = ['transform', 'pipe', 'custom', 'promise'].includes(type);
  return runsUserCode || checks.some(({ _zod: { def } }) => def.check === 'custom' || def.check === 'property');
}

/**
 * Converts a zod schema to JSON Schema. Dates, bigints, sets and maps are described by their JSON forms, which are what
 * a script sends and receives. `ancestors` holds the sets and maps that are being converted, to end a recursion.
 */
function buildJsonSchema(
  source: ZodSchema,
  direction: Direction,
  ancestors: readonly ZodSchema[],
): Record<string, unknown> {
  function describeMembers(container: ZodSchema, member: ZodSchema): object {
    if (ancestors.includes(container)) return {};
    const { $schema: _dialect, ...json } = buildJsonSchema(member, direction, [...ancestors, container]);
    // This was converted as a separate document, so a reference in it would point to the wrong place once embedded.
    return JSON.stringify(json).includes('"$ref"') ? {} : json;
  }

  function describeJsonForm(schema: z.core.$ZodTypes): object | undefined {
    const def = getDef(schema);
    if (def.type === 'date') return { type: 'string', format: 'date-time' };
    if (def.type === 'bigint') return { type: 'string', format: 'integer' };
    if (def.type === 'set') return { type: 'array', items: describeMembers(schema, def.valueType) };
    if (def.type === 'map') return { type: 'object', additionalProperties: describeMembers(schema, def.valueType) };
    return undefined;
  }

  return z.toJSONSchema(source, {
    io: direction,
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => Object.assign(jsonSchema, describeJsonForm(zodSchema)),
  });
}

/** Converts zod's issues to ours. For a union zod says only "Invalid input", so its closest branch is reported. */
function convertIssues(issues: readonly z.core.$ZodIssue[], parentPath: Path): Issue[] {
  return issues.flatMap((issue) => {
    const path = [...parentPath, ...issue.path];
    if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ path, message: issue.message }];

    const branches = issue.errors.map((branch) => convertIssues(branch, path));
    // An issue inside the value shows that the value has the right type for that branch.
    const withRightType = branches.filter((branch) => branch.some((inner) => inner.path.length > path.length));
    const [closest] = withRightType.sort((a, b) => a.length - b.length);
    return closest ?? [{ path, message: [...new Set(branches.flat().map(({ message }) => message))].join(', or ') }];
  });
}
