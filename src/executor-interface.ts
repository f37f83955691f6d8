// What an executor offers. executor.ts implements it.
import type { SearchAnswer } from './catalogue/catalogue.js';
import type { LearnedSchemas } from './catalogue/shapes/index.js';
import type { Limits } from './core/limits.js';
import type { Approval, Diagnostic, RunResult } from './core/result.js';
import type { CheckOptions, ExecutionOptions, ResumeOptions, RunOptions } from './executor-options.js';
import type { Claim } from './journal/claim.js';
import type { Toolset } from './modules/toolset.js';
import type { ListOptions, RunPage } from './run/list-runs.js';

// These keys hide the members that only Glovebox uses. They are the same in every copy of the package.
/** Returns the toolsets that the executor offers now. */
export const TOOLSETS: unique symbol = Symbol.for('glovebox.toolsets');
export const LIMITS: unique symbol = Symbol.for('glovebox.limits');
export const SCOPE: unique symbol = Symbol.for('glovebox.scope');
/** Opens the mark that lets only one continuation of a paused agent run new scripts. */
export const CLAIM: unique symbol = Symbol.for('glovebox.claim');
/** Like `discard`, but a run that is kept as history stays there. */
export const ABANDON: unique symbol = Symbol.for('glovebox.abandon');
/** Like `search`, but also says whose learned shapes the text shows. */
export const SEARCH: unique symbol = Symbol.for('glovebox.search');
/** In the options of `run` or `resume`, finds the approvals that the caller will deny at once, so nobody is told of them. */
export const FIND_DENIED: unique symbol = Symbol.for('glovebox.findDenied');

export type InternalOptions = ExecutionOptions & { [FIND_DENIED]?: (approvals: Approval[]) => Promise<string[]> };

export interface Executor {
  /** Returns the TypeScript declarations of all the modules. */
  declarations(): string;
  /** Returns the text that tells a model how to write scripts. It fits in `maxInstructionChars`. */
  instructions(): string;
  /** Whether `instructions()` returns an index, so that the model needs a `search_modules` tool. */
  searchNeeded(): boolean;
  /** Returns the declarations of the tools that best match the query. */
  search(query: string): string;
  /** Returns a JSON Schema for each tool with no `outputSchema` that has answered in this scope, by module and tool. */
  learnedSchemas(): LearnedSchemas;
  /** Type-checks a script without running it, even where `typeCheck` is off. */
  check(code: string, options?: CheckOptions): Promise<Diagnostic[]>;
  /** Checks and runs a script. A failure of the script or of a tool is a result, and is not thrown. */
  run(code: string, options?: RunOptions): Promise<RunResult>;
  /** Goes on with a paused run. */
  resume(runId: string, options: ResumeOptions): Promise<RunResult>;
  /** Returns a stored run as a result, without changing it. */
  inspect(runId: string): Promise<RunResult | undefined>;
  /** Lists the stored runs of this executor's scope, newest first. Throws if it has no scope, or if the store fails. */
  list(options?: ListOptions): Promise<RunPage>;
  /** Runs a kept run's script again from its log, without calling any tool, and returns the same result. */
  replay(runId: string): Promise<RunResult>;
  /** Removes a run from the store, and returns whether it was there. Throws if the store cannot be reached. */
  discard(runId: string): Promise<boolean>;
  /** For Glovebox's own use. */
  [TOOLSETS](): Toolset[];
  /** For Glovebox's own use. */
  [CLAIM](runId: string): Claim;
  /** For Glovebox's own use. */
  [ABANDON](runId: string): Promise<void>;
  /** For Glovebox's own use. */
  readonly [LIMITS]?: Readonly<Limits>;
  /** For Glovebox's own use. */
  readonly [SCOPE]?: string | undefined;
  /** For Glovebox's own use. */
  [SEARCH](query: string): SearchAnswer;
}
