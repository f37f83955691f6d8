// Keeps the shapes of the results of tools that have no outputSchema. They are private to a scope, or to an executor
// that has none. They live only in this process's memory, and the least recently used are forgotten first.
import { LRUCache } from 'lru-cache';
import { SCRIPTS_MODULE } from '../../../declarations/index.js';
import type { Json } from '../../../sandbox/json.js';
import type { CallRecord } from '../../core/result.js';
import type { Toolset } from '../../modules/toolset.js';
import { type LearnedSchemas, toResultSchema } from './json-schema.js';
import { inferResultShape, isSuccess, printResultShape } from './results.js';
import { countNodes, mergeShapes, type Shape } from './shape.js';
import { simplifyShape } from './simplify.js';

// Sizes are in nodes. One scope can fill only a small part of the whole, so it cannot push out all the others.
const MAX_NODES_PER_SCOPE = 10_000;
const MAX_NODES_IN_ALL = 100_000;
/** What a scope takes before it has any shape. */
const NODES_PER_SCOPE = 20;

/** Learning holds the host's thread, and takes time for each node. Past this many, a run's other tools are skipped. */
const MAX_NODES_PER_RUN = 10_000;

type ShapesByTool = LRUCache<string, Shape>;

const shapesByScope = new LRUCache<string, { shapes: ShapesByTool }>({
  maxSize: MAX_NODES_IN_ALL,
  sizeCalculation: ({ shapes }) => NODES_PER_SCOPE + shapes.calculatedSize,
});

const toKey = (module: string, tool: string) => JSON.stringify([module, tool]);

/** One executor's access to its shapes. Executors with the same scope share them. */
export class LearnedShapes {
  readonly #scope: string | undefined;
  #unscoped: ShapesByTool | undefined;

  constructor(scope: string | undefined) {
    this.#scope = scope;
  }

  /**
   * Learns from the successful results among a run's calls. A resumed run lists its earlier calls again. That does no
   * harm, because a result that was learned before leaves the shape as it is.
   */
  learn(calls: readonly CallRecord[], toolsets: readonly Toolset[]): void {
    const resultsByTool = groupUntypedResults(calls, toolsets);
    if (resultsByTool.size === 0) return;
    const shapes = this.#getShapes() ?? new LRUCache({ maxSize: MAX_NODES_PER_SCOPE, sizeCalculation: countNodes });
    let nodesLeft = MAX_NODES_PER_RUN;
    for (const [key, results] of resultsByTool) {
      const [known, seen] = [shapes.get(key), inferResultShape(results)];
      const merged = known ? mergeShapes([known, seen]) : seen;
      shapes.set(key, simplifyShape(merged));
      nodesLeft -= countNodes(merged);
      if (nodesLeft <= 0) break;
    }
    if (this.#scope === undefined) this.#unscoped = shapes;
    // The cache measures an entry again only if it is a new object.
    else shapesByScope.set(this.#scope, { shapes });
  }

  /** Returns the type of a tool's successful results, if any were seen. */
  describe(module: string, tool: string, maxChars: number): string | undefined {
    const shape = this.#getShapes()?.get(toKey(module, tool));
    return shape && printResultShape(shape, maxChars);
  }

  /** Returns the schemas of those tools in `toolsets` that have a shape, and still have no outputSchema. */
  toSchemas(toolsets: readonly Toolset[]): LearnedSchemas {
    const shapes = this.#getShapes();
    const modules = toolsets.flatMap(({ name: module, tools }) => {
      const schemas = [...tools.values()].flatMap(({ name, output }) => {
        const shape = output ? undefined : shapes?.peek(toKey(module, name));
        return shape ? [[name, toResultSchema(shape)] as const] : [];
      });
      return schemas.length > 0 ? [[module, Object.fromEntries(schemas)] as const] : [];
    });
    return Object.fromEntries(modules);
  }

  #getShapes(): ShapesByTool | undefined {
    return this.#scope === undefined ? this.#unscoped : shapesByScope.get(this.#scope)?.shapes;
  }
}

function groupUntypedResults(calls: readonly CallRecord[], toolsets: readonly Toolset[]): Map<string, Json[]> {
  const resultsByTool = new Map<string, Json[]>();
  for (const { module, tool, output } of calls) {
    if (module === SCRIPTS_MODULE || !isSuccess(output)) continue;
    const definition = toolsets.find(({ name }) => name === module)?.tools.get(tool);
    if (!definition || definition.output) continue;
    const key = toKey(module, tool);
    const results = resultsByTool.get(key) ?? [];
    results.push(output);
    resultsByTool.set(key, results);
  }
  return resultsByTool;
}
