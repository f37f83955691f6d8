import type { JsonSchema } from '../../declarations/index.js';
import { formatPath, type Path } from '../../sandbox/json.js';

export interface Issue {
  path: Path;
  /** What was expected, such as "must be at most 100". It never quotes the value, which may be private. */
  message: string;
}

export type Validation = { value: unknown; issues?: undefined } | { issues: readonly Issue[] };

/** Any accepted kind of schema, reduced to what the rest of the library needs. */
export interface Schema {
  /** What scripts are told. */
  readonly json: JsonSchema;
  /** It takes any value and makes a new one, as zod does. Otherwise it takes only JSON. */
  readonly parses?: true;
  /** Does the work that was put off until first use. Throws `UnusableSchemaError`. */
  prepare(): void;
  /** Gives the parsed value. The value passed in is left as it was. */
  validate(value: unknown): Validation | Promise<Validation>;
}

/** The schema is of an accepted kind, but nothing can be checked against it. */
export class UnusableSchemaError extends Error {
  override readonly name = 'UnusableSchemaError';
}

const ISSUES_SHOWN = 5;

export function describeIssues(root: string, issues: readonly Issue[]): string {
  const shown = issues.slice(0, ISSUES_SHOWN).map(({ path, message }) => `${formatPath(root, path)}: ${message}`);
  if (issues.length > ISSUES_SHOWN) shown.push(`and ${issues.length - ISSUES_SHOWN} more`);
  return shown.join('; ');
}

/** Runs a library's conversion to JSON Schema. What it cannot describe cannot be declared to a script. */
export function describeOrDisable(convert: () => JsonSchema): JsonSchema {
  try {
    return convert();
  } catch (error) {
    throw new UnusableSchemaError(error instanceof Error ? error.message : String(error), { cause: error });
  }
}
