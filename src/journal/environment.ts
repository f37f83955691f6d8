// What a run's options add to its script's globals. This is stored as it is, so its keys cannot change.
import type { JsonSchema } from '../../declarations/index.js';
import type { Json } from '../../sandbox/json.js';
import type { GuestEnvironment } from '../../sandbox/protocol.js';
import type { LiteralCall } from '../compile/script.js';

export interface Environment {
  input?: Json | undefined;
  timeZone?: string | undefined;
  /** The saved scripts that the run may call, as they were when it began. It is unset if the executor had none. */
  scripts?: StoredScript[] | undefined;
}

export interface StoredScript {
  name: string;
  version: string;
  /** As in `Script`. */
  code: string;
  literals?: LiteralCall[] | undefined;
  /** What the script's two schemas accept. */
  inputSchema?: JsonSchema | undefined;
  outputSchema?: JsonSchema | undefined;
}

/** Returns the JSON of what the guest needs. It is empty for a run that an earlier release stored. */
export function serializeEnvironment(environment: Environment | undefined): string {
  if (!environment) return '';
  const scripts = environment.scripts?.map(({ name, code, inputSchema, outputSchema }) => ({
    name,
    code,
    validates: { input: inputSchema !== undefined, output: outputSchema !== undefined },
  }));
  return JSON.stringify({ ...environment, scripts } satisfies GuestEnvironment);
}
