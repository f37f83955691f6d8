// Shared by the host and the compiler process. Defines the compiler's output.
import type { Json } from '../../sandbox/json.js';

/** A script that is ready to run. Paused runs store it, so its form is part of the record format. */
export interface Script {
  /** Strict-mode JavaScript that evaluates to an async function. Calling that function runs the script. */
  code: string;
  /** A `Positions` object, which `findSourcePosition` uses to map a position in `code` back to the submitted text. */
  positions: Json;
  /** The tool calls in the script's text. A record from an earlier release has none. */
  literals?: LiteralCall[] | undefined;
  /** The names of the saved scripts that it may call. It is 'all' if the script computes a name. */
  savedScripts?: string[] | 'all' | undefined;
  /** What the check found out that helps to explain the run afterwards. Nothing that decides about a call reads it. */
  analysis?: Json | undefined;
}

/** A call in a script's text. Its `input` has only the fields that are literals, or constants that hold one. */
export interface LiteralCall {
  module: string;
  tool: string;
  input: Json;
}
