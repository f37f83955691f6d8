import { LearnedShapes } from '../../src/catalogue/shapes/index.js';
import { toSuccessEnvelope } from '../../src/modules/json-values.js';
import { fromJsonSchema } from '../../src/schema/json-schema/index.js';

/** Returns the names of the tools that a search result declares, in order. */
export const listDeclaredTools = (answer) => [...answer.matchAll(/^ '(.+)': \(input/gm)].map(([, name]) => name);

/** A toolset whose tools have no schemas. */
export const untypedToolset = (name, ...tools) => ({
  name,
  tools: new Map(tools.map((tool) => [tool, { name: tool }])),
});

/** Teaches `shapes` each value in a run of its own, as the result of the tool `m.t`, and returns that tool's schema. */
export function learnSchema(values, shapes = new LearnedShapes(undefined)) {
  const toolsets = [untypedToolset('m', 't')];
  for (const value of values) shapes.learn([{ module: 'm', tool: 't', output: toSuccessEnvelope(value) }], toolsets);
  return shapes.toSchemas(toolsets).m?.t;
}

/** Returns whether a schema accepts what a script gets when a tool returns `value`. */
export function createAcceptor(jsonSchema) {
  const schema = fromJsonSchema(jsonSchema, 'output');
  return async (value) => !(await schema.validate(toSuccessEnvelope(value))).issues;
}
