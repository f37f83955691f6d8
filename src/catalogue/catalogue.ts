// A catalogue holds what the model and the type checker are told about a list of modules: their declarations, the
// instructions and the search. Each is built on first use.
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
import { buildFullInstructions, buildIndexInstructions, buildRules } from './instructions.js';
import { ListCache } from './list-cache.js';
import { type SearchAnswer, searchTools } from './search.js';
import type { LearnedShapes } from './shapes/index.js';

export type { SearchAnswer };

/** This is about 10,000 tokens. */
export const DEFAULT_MAX_INSTRUCTION_CHARS = 40_000;

/** A catalogue's size is counted in tools. With its search index, it takes about 5 KB for each. */
const MAX_CACHED_TOOLS = 10_000;
const SIZE_OF_EMPTY_CATALOGUE = 20;

interface Instructions {
  readonly text: string;
  readonly isIndex: boolean;
}

class Catalogue {
  readonly #toolsets: readonly Toolset[];
  #moduleSet: ModuleSet | undefined;
  /** It is 0 until they have been printed. */
  #declarationChars = 0;
  #instructions: (Instructions & { maxChars: number; timeZone: string }) | undefined;

  constructor(toolsets: readonly Toolset[]) {
    this.#toolsets = [...toolsets];
  }

  /** The declarations module by module, as the type checker takes them. */
  get declared(): readonly DeclaredModule[] {
    return this.#getModuleSet().declared;
  }

  /** Returns the declarations as one .d.ts file. */
  declarations(): string {
    const text = this.#getModuleSet().print();
    this.#declarationChars = text.length;
    return text;
  }

  /** Returns the prompt. It holds all the declarations if they fit in `maxChars`, and otherwise an index of modules. */
  instructions(maxChars: number, timeZone = 'UTC'): string {
    return this.#getInstructions(maxChars, timeZone).text;
  }

  /** Returns whether the instructions hold only an index, so that the model has to search for declarations. */
  searchNeeded(maxChars: number, timeZone = 'UTC'): boolean {
    return this.#getInstructions(maxChars, timeZone).isIndex;
  }

  /** Many scopes share a catalogue, so it keeps neither the shapes nor the answer. */
  answerSearch(query: string, shapes?: LearnedShapes): SearchAnswer {
    return searchTools(query, this.#toolsets, this.#getModuleSet(), shapes);
  }

  /** Only the latest prompt is kept. The whole declarations are not, because they can take megabytes. */
  #getInstructions(maxChars: number, timeZone: string): Instructions {
    if (this.#instructions?.maxChars !== maxChars || this.#instructions.timeZone !== timeZone) {
      this.#instructions = { ...this.#buildInstructions(maxChars, timeZone), maxChars, timeZone };
    }
    return this.#instructions;
  }

  #buildInstructions(maxChars: number, timeZone: string): Instructions {
    const rules = buildRules(this.#toolsets, timeZone);
    // With no modules, an index would have nothing to list.
    const limit = this.#toolsets.length > 0 ? maxChars : Infinity;
    if (this.#declarationChars <= limit) {
      const text = buildFullInstructions(rules, this.declarations());
      if (text.length <= limit) return { text, isIndex: false };
    }
    return { text: buildIndexInstructions(rules, this.#toolsets, maxChars), isIndex: true };
  }

  #getModuleSet(): ModuleSet {
    this.#moduleSet ??= new ModuleSet(this.#toolsets.map(getTemplate));
    return this.#moduleSet;
  }
}

const cache = new ListCache<Toolset, Catalogue>(MAX_CACHED_TOOLS);
const templates = new WeakMap<Toolset, ModuleTemplate>();

/** Returns the catalogue of these toolsets. The same toolsets in the same order get the same object while it is cached. */
export function getCatalogue(toolsets: readonly Toolset[]): Catalogue {
  // Toolsets that point to the same `sharedToolset` have the same declarations, so they share a catalogue too.
  const keys = toolsets.map((toolset) => toolset.sharedToolset ?? toolset);
  const size = keys.reduce((sum, { tools }) => sum + 1 + tools.size, SIZE_OF_EMPTY_CATALOGUE);
  // However large a catalogue is, it is cached, and it leaves room for others.
  return cache.get(keys, Math.min(size, MAX_CACHED_TOOLS / 4), () => new Catalogue(keys));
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
