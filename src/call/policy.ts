// The public types of the two hooks on a call: the policy, which decides whether it may be made, and `aroundCall`,
// which wraps it.
import type { JsonSchema } from '../../declarations/index.js';
import type { Json } from '../../sandbox/json.js';
import type { CallRecord, Decision } from '../core/result.js';
import type { Source } from '../core/sources.js';
import type { ModuleContext } from '../modules/extra.js';
import type { ToolAnnotations } from '../modules/toolset.js';

export const EVIDENCE: unique symbol = Symbol.for('glovebox.evidence');

/** What the data-flow guard compares, to tell where a call's values came from. */
interface Evidence {
  /** The input as the script wrote it. A schema's defaults and transforms are the host's, so they need no evidence. */
  written: Json;
  /** The literal fields of each call of this tool in the script's text. */
  literals: Json[];
  inputSchema: JsonSchema | undefined;
  /** The names of all the module's tools, also those that this executor hides. */
  moduleTools: string[];
}

/** What the policy and `aroundCall` see of a call. */
export interface ToolCall<Locals = unknown> {
  runId: string;
  /** The executor's scope. */
  scope?: string | undefined;
  id: string;
  module: string;
  tool: string;
  /** The input after validation, with defaults applied. */
  input: Json;
  /** What goes to the tool. A remote tool gets what the script wrote, with no defaults. For a local one, this is `input`. */
  sent: Json;
  annotations: ToolAnnotations;
  /** Whether the host vouches for the annotations: it wrote them, or marked their MCP server `trusted`. */
  trusted: boolean;
  idempotencyKey: string;
  /** True if this same write may have been made already, by an earlier attempt or by a host that stopped. */
  mayRepeat: boolean;
  /** The approval of this call, with who gave it. It is set once a person has decided. */
  decision?: Decision | undefined;
  locals: Locals;
  context: ModuleContext;
  /** The calls of the runs that this one retries, then this run's earlier calls. Some may still be pending. */
  readonly earlierCalls: readonly CallRecord[];
  /** The tools whose results or errors had reached the script's author, and the script when it made this call. */
  readonly seen: { author: readonly Source[]; script: readonly Source[] };
  /** What the user typed, from the run's `userText`. It is empty if there was none. */
  userText: string;
  /** For Glovebox's own use. */
  [EVIDENCE]?: () => Evidence;
}

/** With `singleUse`, the call needs a decision of its own: no `forRun` approval covers it. */
export type Verdict = 'allow' | 'ask' | { ask: string; singleUse?: boolean } | { deny: string };

export type Policy<Locals = unknown> = (call: ToolCall<Locals>) => Verdict | Promise<Verdict>;

/**
 * `next` calls the tool, and returns its validated result or throws its `ToolError`.
 * The hook can stop a call by throwing. What it returns is ignored: the script gets what the tool returned.
 */
export type AroundCall<Locals = unknown> = (call: ToolCall<Locals>, next: () => Promise<Json | undefined>) => unknown;

/** A policy that asks a person before every call, unless a trusted module marks the tool read-only. */
export function askForWrites({ annotations, trusted }: ToolCall): Verdict {
  return trusted && annotations.readOnlyHint === true ? 'allow' : 'ask';
}
