// Combines module templates into one set of declarations. Their types share one global scope, so a type is renamed if
// an earlier module already uses its name.
import { LRUCache } from 'lru-cache';
import { type FieldConstraints, readMarkers, stripMarkers } from './constraints.js';
import type { ModuleTemplate, Signature } from './module-template.js';
import { fillPlaceholders, findPlaceholders, reserveName, toModuleBaseName } from './names.js';
import { SCRIPTS_MODULE } from './scripts-module.js';
import { prependComment, printBlock, quote } from './syntax.js';

/** The final declarations of one module in a set. */
export interface DeclaredModule {
  readonly name: string;
  /** Interfaces and aliases that refer to nothing outside this text. No other module of the set uses their names. */
  readonly types: string;
  /** The formats and bounds of the fields in `types`. */
  readonly constraints: FieldConstraints;
  readonly typeNames: readonly string[];
  /** The type literal of `modules[name]`, or of `scripts` if the name is `SCRIPTS_MODULE`, for the checker. */
  readonly tools: string;
}

/** A tool to print in an excerpt. */
export interface ExcerptTool {
  readonly module: string;
  readonly tool: string;
  /** Rewrites the tool's signature, and each type that no earlier tool of the excerpt needs. */
  readonly shorten?: { signature(text: string): string; type(text: string): string };
}

/** A declaration, and the names of the types that it mentions. */
export interface GraphNode {
  readonly text: string;
  readonly typeNames: readonly string[];
}

/** One module's declarations, one at a time, so that a caller can pick those that fit in a limited space. */
export interface TypeGraph {
  hasType(name: string): boolean;
  getType(name: string): GraphNode;
  /** Returns the declaration of `modules`, with only this tool in it. */
  getTool(name: string): GraphNode;
}

/** What every script can use, besides `modules` and the standard library. */
export const GLOBAL_DECLARATIONS = `declare class ToolError extends Error {
  reason: string;
  module: string;
  tool: string;
  effect: 'none' | 'done' | 'unknown';
  code?: number;
  metadata?: any;
}
declare function toList(result: unknown): any[];
declare let state: any;`;

/** Maps a type's preferred name to its new name. It holds only the types that had to be renamed. */
type Renames = ReadonlyMap<string, string>;

/** A template, filled in with one choice of type names. */
interface Variant {
  readonly template: ModuleTemplate;
  readonly renames: Renames;
  readonly declared: DeclaredModule;
}

/** The cache is bounded, because each user's own modules may force different names on a long-lived shared module. */
const MAX_CACHED_VARIANTS = 16;

const variantCaches = new WeakMap<ModuleTemplate, LRUCache<string, Variant>>();

export class ModuleSet {
  /** One entry for each module. Sets in which a module's types have the same names share the same object. */
  readonly declared: readonly DeclaredModule[];
  readonly #variants: readonly Variant[];

  constructor(templates: readonly ModuleTemplate[]) {
    const takenNames = new Set<string>();
    this.#variants = templates.map((template) => getVariant(template, reserveTypeNames(template, takenNames)));
    this.declared = this.#variants.map((variant) => variant.declared);
  }

  /** Prints the whole .d.ts file. */
  print(): string {
    return `${printModules(this.#variants)}\n${GLOBAL_DECLARATIONS}\n`;
  }

  /** Prints only the given tools, and only the types that they need. */
  printExcerpt(tools: readonly ExcerptTool[]): string {
    const excerpts = [...new Set(tools.map(({ module }) => module))].flatMap((name) => {
      const ownTools = tools.filter(({ module }) => module === name);
      return this.#variants
        .filter(({ template }) => template.name === name)
        .map(({ template, renames }) => buildVariant(pickTools(template, ownTools), renames));
    });
    return printModules(excerpts);
  }

  /** Returns the graph of each module whose tools share definitions, by the module's name. */
  getTypeGraphs(): Map<string, TypeGraph> {
    const variants = this.#variants.filter(({ template }) => template.hasSharedTypes);
    return new Map(variants.map((variant) => [variant.template.name, buildTypeGraph(variant)]));
  }
}

/** Adds a module's type names to `takenNames`. A name that is already taken gets the module's name as a prefix. */
function reserveTypeNames(template: ModuleTemplate, takenNames: Set<string>): Renames {
  const names = [...template.types.keys()];
  const colliding = names.filter((name) => takenNames.has(name));
  for (const name of names) takenNames.add(name);
  return new Map(colliding.map((name) => [name, reserveName(takenNames, toModuleBaseName(template.name) + name)]));
}

function getVariant(template: ModuleTemplate, renames: Renames): Variant {
  const cache = variantCaches.get(template) ?? new LRUCache<string, Variant>({ max: MAX_CACHED_VARIANTS });
  variantCaches.set(template, cache);
  const key = [...renames].join();
  const variant = cache.get(key) ?? buildVariant(template, renames);
  cache.set(key, variant);
  return variant;
}

function buildVariant(template: ModuleTemplate, renames: Renames): Variant {
  const { name, types, tools } = template;
  const markedTypes = fillPlaceholders([...types.values()].join('\n'), renames);
  const declared = {
    name,
    types: stripMarkers(markedTypes),
    constraints: readMarkers(markedTypes),
    typeNames: [...types.keys()].map((typeName) => renames.get(typeName) ?? typeName),
    tools: fillPlaceholders(printBlock([...tools.values()].map(({ checked }) => checked)), renames),
  };
  return { template, renames, declared };
}

/** Returns a template that has only the named tools and the types that they refer to. */
function pickTools(template: ModuleTemplate, picked: readonly Omit<ExcerptTool, 'module'>[]): ModuleTemplate {
  const tools = new Map<string, Signature>();
  const types = new Map<string, string>();
  for (const { tool, shorten } of picked) {
    const shown = template.tools.get(tool)?.shown ?? '';
    tools.set(tool, { shown: shorten?.signature(shown) ?? shown, checked: '' });
    const needed = new Set(findPlaceholders(shown));
    // The loop also visits the names that it adds.
    for (const name of needed) {
      if (types.has(name)) continue;
      const text = stripMarkers(template.types.get(name) ?? '');
      types.set(name, shorten?.type(text) ?? text);
      for (const next of findPlaceholders(text)) needed.add(next);
    }
  }
  return { ...template, tools, types };
}

function buildTypeGraph({ template, renames }: Variant): TypeGraph {
  const rename = (name: string) => renames.get(name) ?? name;
  const types = new Map([...template.types].map(([name, text]) => [rename(name), text]));
  const toNode = (text: string) => ({
    text: stripMarkers(fillPlaceholders(text, renames)),
    typeNames: [...new Set(findPlaceholders(text))].map(rename),
  });
  return {
    hasType: (name) => types.has(name),
    getType: (name) => toNode(types.get(name) ?? ''),
    getTool: (name) => toNode(printModulesConstant([printMember(pickTools(template, [{ tool: name }]))])),
  };
}

function printModules(variants: readonly Variant[]): string {
  const scripts = variants.find(({ template }) => template.name === SCRIPTS_MODULE);
  const members = variants
    .filter((variant) => variant !== scripts)
    .map(({ template, renames }) => fillPlaceholders(printMember(template), renames));
  return [
    ...variants.map(({ declared }) => declared.types).filter(Boolean),
    ...(members.length > 0 || !scripts ? [printModulesConstant(members)] : []),
    ...(scripts ? [fillPlaceholders(`declare const scripts: ${printTools(scripts.template)};`, scripts.renames)] : []),
  ].join('\n');
}

const printModulesConstant = (members: readonly string[]) => ['declare const modules: {', ...members, '};'].join('\n');

const printTools = ({ tools }: ModuleTemplate) => printBlock([...tools.values()].map(({ shown }) => shown));

function printMember(template: ModuleTemplate): string {
  return prependComment(template.description, `${quote(template.name)}: ${printTools(template)};`);
}
