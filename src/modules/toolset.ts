// Defines how the rest of the library sees a module, whether its tools are local or come from an MCP server.
import type { Media } from '../core/tool-output.js';
import type { Schema } from '../schema/schema.js';
import type { ToolExtra } from './extra.js';

/** The hints that MCP defines about a tool's behaviour. */
export interface ToolAnnotations {
  title?: string;
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** What a tool's handler returned, before validation. */
export interface ToolOutput {
  value: unknown;
  media?: Media[];
  /** Set if Glovebox has just parsed `value` from text, so that no other code can have changed it. */
  isPrivate?: boolean;
}

export interface Tool {
  readonly name: string;
  readonly title?: string | undefined;
  readonly description?: string | undefined;
  readonly annotations: ToolAnnotations;
  /** Whether a policy can rely on the annotations: the host wrote them, or marked their MCP server as trusted. */
  readonly trusted: boolean;
  /**
   * Set for a tool that runs on another server. It gets the input as the script wrote it, with no defaults filled in,
   * because a server may treat a field that is left out differently from one that holds its default.
   */
  readonly remote?: true | undefined;
  /** How long the handler may take for one call. It replaces the toolset's `timeoutMs`. */
  readonly timeoutMs?: number | undefined;
  /** Replaces the toolset's `outputValidation` for this tool. */
  readonly outputValidation?: 'error' | 'warn' | undefined;
  readonly input?: Schema | undefined;
  readonly output?: Schema | undefined;
  /** Calls the handler with an input that is already parsed. It validates nothing: `Invocation` does that. */
  invoke(input: unknown, extra: ToolExtra): Promise<ToolOutput>;
}

/**
 * A snapshot of a module's tools. It is immutable, so it can be a cache key, and a run keeps the one it began with.
 * Another copy of the package may have created it, so its fields must keep their names and meanings.
 */
export interface Toolset {
  readonly name: string;
  readonly description?: string | undefined;
  readonly outputValidation: 'error' | 'warn';
  /** How long a handler may take for one call, unless its tool has a `timeoutMs` of its own. */
  readonly timeoutMs?: number | undefined;
  readonly tools: ReadonlyMap<string, Tool>;
  /** Maps the name of each disabled tool to the reason. */
  readonly disabled: ReadonlyMap<string, string>;
  /** A toolset with the same names, descriptions and schemas. Many users share it, so it is a better cache key. */
  readonly sharedToolset?: Toolset;
}

/** The key of the method that returns a module's current toolset. It is the same in every copy of the package. */
export const TOOLSET: unique symbol = Symbol.for('glovebox.toolset');

/** A named group of tools. `Locals` is the type that their handlers need in `extra.locals`. */
export interface Module<Locals = unknown> {
  readonly name: string;
  /** One line for each tool that is disabled or has a fault in its schema, with the reason. */
  readonly warnings: readonly string[];
  /** Only Glovebox calls this. The parameter is never passed: it exists so that TypeScript can check `locals`. */
  readonly [TOOLSET]: (locals?: Locals) => Toolset;
}
