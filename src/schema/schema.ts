// Defines `Schema`, the one interface through which the rest of the library uses zod, Standard Schema and JSON Schema.
import type { JsonSchema, Overload } from '../../declarations/index.js';
import type { Definition } from '../../declarations/json-schema/normal-form.js';
import { formatPath, type Path } from '../../sandbox/json.js';

/** One way in which a value breaks its schema. */
export interface Issue {
  path: Path;
  /** What was expected, such as "must be at most 100". It never quotes the value, which may be private. */
  message: string;
}

export type ValidationResult = { value: unknown; issues?: undefined } | { issues: readonly Issue[] };

export interface Schema {
  /** The JSON Schema from which the declarations for scripts are built. */
  readonly json: JsonSchema;
  /** Set if the schema shares definitions with others. The declarations are then built from this, and not `json`. */
  readonly normalForm?: Definition;
  /** On an output schema, declares a second way to call the tool, which gives another kind of result. */
  readonly overload?: Overload | undefined;
  /** On an output schema, limits a run to one warning about results that break it. */
  readonly warnsOnce?: true | undefined;
  /** True if `validate` takes any JavaScript value and builds a new one, as zod does. Otherwise it takes only JSON. */
  readonly parses?: true;
  /** Set if the value that it builds may hold objects of the original whose contents it has checked. */
  readonly mayShareCheckedParts?: boolean;
  /** What was wrong with the schema as written, and how it is used in spite of that. */
  readonly faults?: readonly string[];
  /** Compiles the schema now, instead of on its first use. Throws `UnusableSchemaError`. */
  prepare(): void;
  /** Returns the parsed value, or the issues. It does not change `value`. */
  validate(value: unknown): ValidationResult | Promise<ValidationResult>;
}

/** The schema is of an accepted kind, but no value can be validated against it. Its tool is disabled. */
export class UnusableSchemaError extends Error {
  override readonly name = 'UnusableSchemaError';
}

const MAX_ISSUES_SHOWN = 5;

/** Formats the first few issues as one line. Each path starts with `root`, such as 'input'. */
export function describeIssues(root: string, issues: readonly Issue[]): string {
  const shown = issues.slice(0, MAX_ISSUES_SHOWN).map(({ path, message }) => `${formatPath(root, path)}: ${message}`);
  if (issues.length > MAX_ISSUES_SHOWN) shown.push(`and ${issues.length - MAX_ISSUES_SHOWN} more`);
  return shown.join('; ');
}

/**
 * Runs a library's conversion to JSON Schema. Throws `UnusableSchemaError` if that fails, because a tool without a
 * JSON Schema cannot be declared to a script.
 */
export function convertToJsonSchema<Result>(convert: () => Result): Result {
  try {
    return convert();
  } catch (error) {
    throw new UnusableSchemaError(error instanceof Error ? error.message : String(error), { cause: error });
  }
}
