// Turns JSON Schema into TypeScript declarations, in two steps. `buildModuleTemplate` prints one module, which is done
// once. `ModuleSet` then combines any set of templates, and renames the types whose names collide.
export type { Direction } from './comments.js';
export type { Constraints } from './constraints.js';
export type { JsonSchema } from './json-schema/references.js';
export { type DeclaredModule, type ExcerptTool, GLOBAL_DECLARATIONS, ModuleSet, type TypeGraph } from './module-set.js';
export {
  buildModuleTemplate,
  type ModuleSource,
  type ModuleTemplate,
  type Overload,
  type SchemaSource,
  type ToolSource,
} from './module-template.js';
export { printToolAddress, SCRIPTS_MODULE } from './scripts-module.js';
