// Wraps a Standard Schema, such as one from Valibot, as a `Schema`. Its own library does the validation.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Direction } from '../../declarations/index.js';
import { once } from '../util/memoize.js';
import { fromJsonSchema } from './json-schema/index.js';
import { isLarge } from './large-values.js';
import { convertToJsonSchema, type Schema, UnusableSchemaError } from './schema.js';
import { convertValibotPartly } from './valibot.js';

export function fromStandardSchema(source: StandardSchemaV1 & StandardJSONSchemaV1, direction: Direction): Schema {
  const standard = source['~standard'];
  const { json, faults } = convertToJsonSchema(() => buildJsonSchema(standard, direction));
  // It is wrapped as an output schema so that it fills in no defaults. Only its issues are used.
  const getJsonSchema = once(() => fromJsonSchema(json, 'output'));

  /**
   * Checks a large input against the JSON Schema before the library sees it. Our own validator stops at the first
   * issue, and the standard has no way to ask a library to do that.
   */
  async function precheck(input: unknown) {
    try {
      return (await getJsonSchema().validate(input)).issues;
    } catch (error) {
      if (error instanceof UnusableSchemaError) return undefined;
      throw error;
    }
  }

  return {
    json,
    faults,
    parses: true,
    // The standard allows a library to return the very object that it was given.
    mayShareCheckedParts: true,
    prepare() {},
    async validate(value) {
      const issues = direction === 'input' && isLarge(value) && (await precheck(value));
      if (issues) return { issues };
      const result = await standard.validate(value);
      if (!result.issues) return { value: result.value };
      return {
        issues: result.issues.map(({ path = [], message }) => ({
          path: path.map((segment) => (typeof segment === 'object' ? segment.key : segment)),
          // A library's message may quote the value, and no part of an invalid result may reach the script.
          message: direction === 'input' ? message : 'does not fit the schema',
        })),
      };
    },
  };
}

function buildJsonSchema({ vendor, jsonSchema }: StandardJSONSchemaV1.Props, direction: Direction) {
  try {
    return { json: jsonSchema[direction]({ target: 'draft-2020-12' }), faults: [] };
  } catch (error) {
    // The standard has no way to ask for a partial conversion, so this takes each library's own options.
    if (vendor !== 'valibot') throw error;
    const { json, omissions } = convertValibotPartly(jsonSchema, direction);
    const describe = (omission: string) =>
      `${omission.replace(/\.$/, '')}, so the declarations leave it out, but Valibot still applies it`;
    return { json, faults: omissions.map(describe) };
  }
}
