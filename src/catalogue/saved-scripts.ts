// Checks the scripts that a host has saved, and presents them to the catalogue as the tools of one more module.
import { LRUCache } from 'lru-cache';
import { type JsonSchema, printToolAddress, SCRIPTS_MODULE } from '../../declarations/index.js';
import type { Tool, Toolset } from '../modules/toolset.js';
import { type Schema, UnusableSchemaError } from '../schema/schema.js';
import { type AnySchema, toSchema } from '../schema/to-schema.js';
import { checkOptions, is, type OptionChecks } from '../util/check-options.js';
import { sha256 } from '../util/hash.js';

/** A script that the host wrote or reviewed. Other scripts call it as `scripts[name](input)`. */
export interface SavedScript {
  name: string;
  /** Tells the model what it does. */
  description?: string | undefined;
  inputSchema?: AnySchema | undefined;
  outputSchema?: AnySchema | undefined;
  /** The script, in any form that `run` takes. It reads its argument as `input`. */
  code: string;
}

export interface DefinedScript extends Pick<SavedScript, 'name' | 'description' | 'code'> {
  input: Schema | undefined;
  output: Schema | undefined;
  /** What the outputSchema accepts. `output.json` says what it gives, which may be narrower. */
  acceptedOutput: JsonSchema | undefined;
  /** A hash of the rest. */
  version: string;
}

export interface SavedScripts {
  byName: ReadonlyMap<string, DefinedScript>;
  /** For the declarations, the search and the check. Nothing calls its tools. */
  toolset: Toolset;
}

const isNotBlank = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

const CHECKS: OptionChecks<SavedScript> = {
  // `await` would take an object with a `then` for a promise.
  name: is.required(is.matching((name) => isNotBlank(name) && name !== 'then', "a name, other than 'then'")),
  description: is.string,
  inputSchema: is.anything,
  outputSchema: is.anything,
  code: is.required(is.matching(isNotBlank, 'the text of a script')),
};

/** Executors with the same scripts share one toolset, and so its declarations. */
const toolsets = new LRUCache<string, Toolset>({ max: 100 });

/** Returns `undefined` if there are no scripts. Throws `TypeError` for a mistake in one. */
export function defineSavedScripts(scripts: readonly SavedScript[] = []): SavedScripts | undefined {
  if (scripts.length === 0) return undefined;
  const byName = new Map<string, DefinedScript>();
  for (const [index, script] of scripts.entries()) {
    checkOptions(`scripts[${index}]`, script, CHECKS, `scripts[${index}].`);
    if (byName.has(script.name)) throw new TypeError(`Two saved scripts are named '${script.name}'.`);
    byName.set(script.name, defineScript(script));
  }
  const key = sha256([...byName.values()].map(({ version }) => version).join());
  const toolset = toolsets.get(key) ?? buildToolset(byName);
  toolsets.set(key, toolset);
  return { byName, toolset };
}

function defineScript({ name, description, inputSchema, outputSchema, code }: SavedScript): DefinedScript {
  const label = printToolAddress(SCRIPTS_MODULE, name);
  const input = readSchema(inputSchema, 'input', `The inputSchema of ${label}`);
  const output = readSchema(outputSchema, 'output', `The outputSchema of ${label}`);
  const acceptedOutput = readSchema(outputSchema, 'input', `The outputSchema of ${label}`)?.json;
  const version = sha256(JSON.stringify([name, description, code, input?.json, output?.json]));
  return { name, description, code, input, output, acceptedOutput, version };
}

function readSchema(source: AnySchema | undefined, direction: 'input' | 'output', label: string): Schema | undefined {
  try {
    return source === undefined ? undefined : toSchema(source, direction, label);
  } catch (error) {
    if (!(error instanceof UnusableSchemaError)) throw error;
    throw new TypeError(`${label} cannot be used: ${error.message}`, { cause: error });
  }
}

function buildToolset(scripts: ReadonlyMap<string, DefinedScript>): Toolset {
  // Unlike a tool, a saved script with no schema takes any value, and its result is not wrapped.
  const toTool = ({ name, description, input, output }: DefinedScript): Tool => ({
    name,
    description,
    annotations: {},
    trusted: true,
    input: input ?? toSchema(true, 'input', name),
    output: output ?? toSchema(true, 'output', name),
    invoke: () => Promise.reject(new Error('A saved script runs only within a script.')),
  });
  const tools = new Map([...scripts].map(([name, script]) => [name, toTool(script)]));
  return { name: SCRIPTS_MODULE, outputValidation: 'error', tools, disabled: new Map() };
}
