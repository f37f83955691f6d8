// A tool that takes a JSON Schema as its input may say so with a $ref to the meta-schema. Ajv has copies.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export function metaSchema(uri: string): unknown {
  const documents: { $id: string }[] = [
    require('ajv/dist/refs/json-schema-draft-06.json'),
    require('ajv/dist/refs/json-schema-draft-07.json'),
    require('ajv/dist/refs/json-schema-2020-12/schema.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/applicator.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/content.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/core.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/format-annotation.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/meta-data.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/unevaluated.json'),
    require('ajv/dist/refs/json-schema-2020-12/meta/validation.json'),
  ];
  const pathOf = (address: string) => new URL(address).pathname;
  const document = documents.find(({ $id }) => pathOf($id) === pathOf(uri));
  // Its defaults say what a missing keyword means, and are not for filling in.
  return document && JSON.parse(JSON.stringify(document), (key, value) => (key === 'default' ? undefined : value));
}
