// Learns the shapes of results that have no schema, and shows them as TypeScript types or JSON Schemas.
export type { LearnedSchemas } from './json-schema.js';
export { LearnedShapes } from './learned-shapes.js';
export { describeShape } from './results.js';
export { isSafeKey } from './safe-text.js';
