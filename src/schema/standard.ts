import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { describeOrDisable, type Schema } from './schema.js';

export function fromStandardSchema(source: StandardSchemaV1 & StandardJSONSchemaV1, io: 'input' | 'output'): Schema {
  const standard = source['~standard'];
  return {
    json: describeOrDisable(() => standard.jsonSchema[io]({ target: 'draft-2020-12' })),
    parses: true,
    prepare() {},
    async validate(value) {
      const result = await standard.validate(value);
      if (!result.issues) return { value: result.value };
      return {
        issues: result.issues.map(({ path = [], message }) => ({
          path: path.map((step) => (typeof step === 'object' ? step.key : step)),
          // Other libraries quote the value, and a result that broke its schema must not reach the script.
          message: io === 'input' ? message : 'does not fit the schema',
        })),
      };
    },
  };
}
