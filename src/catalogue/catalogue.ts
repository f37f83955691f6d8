// A catalogue holds what the model and the type checker are told about a list of modules: their declarations, the
// instructions and the search. Each text is built on first use and then cached.
import {
  buildModuleTemplate,
  type DeclaredModule,
  ModuleSet,
  type ModuleTemplate,
  type SchemaSource,
} from '../../declarations/index.js';
import type { Toolset } from '../modules/toolset.js';
import type { Schema } from '../schema/schema.js';
import { getOrCreate } from '../util/memoize.js';
import { buildFullInstructions, buildIndexInstructions } from './instructions.js';
import { type SearchAnswer, searchTools } from './search.js';
import type { LearnedShapes } from './shapes/index.js';

export type { SearchAnswer };

/** This is about 10,000 tokens. */
export const DEFAULT_MAX_INSTRUCTION_CHARS = 40_000;

class Catalogue {
  readonly #toolsets: readonly Toolset[];
  #moduleSet: ModuleSet | undefined;
  #declarations: string | undefined;
  #fullInstructions: string | undefined;
  #indexInstructions: { maxChars: number; text: string } | undefined;

  constructor(toolsets: readonly Toolset[]) {
    this.#toolsets = [...toolsets];
  }

  /** The declarations module by module, as the type checker takes them. */
  get declared(): readonly DeclaredModule[] {
    return this.#getModuleSet().declared;
  }

  /** Returns the declarations as one .d.ts file. */
  declarations(): string {
    this.#declarations ??= this.#getModuleSet().print();
    return this.#declarations;
  }

  /** Returns the prompt. It holds all the declarations if they fit in `maxChars`, and otherwise an index of modules. */
  instructions(maxChars: number): string {
    if (!this.searchNeeded(maxChars)) return this.#getFullInstructions();
    if (this.#indexInstructions?.maxChars !== maxChars) {
      this.#indexInstructions = { maxChars, text: buildIndexInstructions(this.#toolsets, maxChars) };
    }
    return this.#indexInstructions.text;
  }

  /** Returns whether the instructions hold only an index, so that the model has to search for declarations. */
  searchNeeded(maxChars: number): boolean {
    return this.#toolsets.length > 0 && this.#getFullInstructions().length > maxChars;
  }

  search(query: string): string {
    return this.answerSearch(query).text;
  }

  /** Many scopes share a catalogue, so it keeps neither the shapes nor the answer. */
  answerSearch(query: string, shapes?: LearnedShapes): SearchAnswer {
    return searchTools(query, this.#toolsets, this.#getModuleSet(), shapes);
  }

  #getFullInstructions(): string {
    this.#fullInstructions ??= buildFullInstructions(this.declarations());
    return this.#fullInstructions;
  }

  #getModuleSet(): ModuleSet {
    this.#moduleSet ??= new ModuleSet(this.#toolsets.map(getTemplate));
    return this.#moduleSet;
  }
}

/**
 * Catalogues are cached in a trie of WeakMaps, with one level for each toolset in the list. A catalogue can therefore
 * be garbage collected as soon as any one of its toolsets is.
 */
interface CacheNode {
  catalogue?: Catalogue;
  readonly children: WeakMap<Toolset, CacheNode>;
}

const cacheRoot: CacheNode = { children: new WeakMap() };
const templates = new WeakMap<Toolset, ModuleTemplate>();

/** Returns the catalogue of these toolsets. The same toolsets in the same order get the same object. */
export function getCatalogue(toolsets: readonly Toolset[]): Catalogue {
  // Toolsets that point to the same `sharedToolset` have the same declarations, so they share a catalogue too.
  const keys = toolsets.map((toolset) => toolset.sharedToolset ?? toolset);
  let node = cacheRoot;
  for (const key of keys) node = getOrCreate(node.children, key, () => ({ children: new WeakMap() }));
  node.catalogue ??= new Catalogue(keys);
  return node.catalogue;
}

function toSource(schema: Schema | undefined): SchemaSource | undefined {
  const normalForm = schema?.normalForm;
  return normalForm ? () => normalForm : schema?.json;
}

function getTemplate(toolset: Toolset): ModuleTemplate {
  return getOrCreate(templates, toolset, () =>
    buildModuleTemplate({
      name: toolset.name,
      description: toolset.description,
      tools: [...toolset.tools.values()].map(({ name, title, description, input, output }) => ({
        name,
        description: description ?? title,
        input: toSource(input),
        output: toSource(output),
        overload: output?.overload,
      })),
    }),
  );
}
