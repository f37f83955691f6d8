// Builds the toolsets of local modules and of MCP servers. A tool that cannot be used is disabled, with a warning.
// A tool whose schema works in spite of a fault gets a warning too.
import { UnusableSchemaError } from '../schema/schema.js';
import { truncate } from '../util/text.js';
import type { Tool, Toolset } from './toolset.js';

/** A script may await `modules` or a module. If that object had a `then`, `await` would call it. */
const THEN_PROBLEM = "the name 'then' would make `await` treat the object that holds it as a promise";

const MAX_FAULTS_SHOWN = 3;
const MAX_FAULT_CHARS = 300;

/** Checks a module's settings, and returns a toolset with no tools. */
export function createEmptyToolset(settings: Omit<Toolset, 'tools' | 'disabled'>): DraftToolset {
  const { name, outputValidation } = settings;
  if (typeof name !== 'string' || name === '') throw new TypeError('A module needs a name, such as "you/weather".');
  if (name === 'then') throw new TypeError(`A module cannot be used: ${THEN_PROBLEM}.`);
  if (outputValidation !== 'error' && outputValidation !== 'warn') {
    throw new TypeError(`The outputValidation of '${name}' must be 'error' or 'warn'.`);
  }
  return { ...settings, tools: new Map(), disabled: new Map() };
}

/** A toolset that tools can still be added to. Runs and caches get a copy of it, which never changes. */
export interface DraftToolset extends Toolset {
  readonly tools: Map<string, Tool>;
  readonly disabled: Map<string, string>;
}

export function copyToolset(toolset: Toolset): DraftToolset {
  return { ...toolset, tools: new Map(toolset.tools), disabled: new Map(toolset.disabled) };
}

/** Adds the tool that `createTool` returns. If that throws `UnusableSchemaError`, the tool is disabled. */
export function addTool(draft: DraftToolset, name: string, createTool: () => Tool): void {
  try {
    if (name === 'then') throw new UnusableSchemaError(THEN_PROBLEM);
    const tool = createTool();
    draft.tools.set(name, tool);
    for (const warning of listFaultWarnings(draft.name, tool)) {
      process.emitWarning(warning, { code: 'GLOVEBOX_SCHEMA_FAULT' });
    }
  } catch (error) {
    if (!(error instanceof UnusableSchemaError)) throw error;
    draft.disabled.set(name, error.message);
    process.emitWarning(formatDisabledWarning(draft.name, name, error.message), { code: 'GLOVEBOX_TOOL_DISABLED' });
  }
}

/** Returns a new toolset with more tools. Each addition is a name and a function that creates the tool. */
export function withTools(toolset: Toolset, additions: Iterable<readonly [string, () => Tool]>): Toolset {
  const draft = copyToolset(toolset);
  for (const [name, createTool] of additions) addTool(draft, name, createTool);
  return draft;
}

/** Returns one warning for each disabled tool, and one for each schema that is used in spite of its faults. */
export function listWarnings({ name, tools, disabled }: Toolset): string[] {
  return [
    ...[...disabled].map(([tool, reason]) => formatDisabledWarning(name, tool, reason)),
    ...[...tools.values()].flatMap((tool) => listFaultWarnings(name, tool)),
  ];
}

function listFaultWarnings(module: string, tool: Tool): string[] {
  return (['input', 'output'] as const).flatMap((direction) => {
    const faults = tool[direction]?.faults ?? [];
    if (faults.length === 0) return [];
    const shown = faults.slice(0, MAX_FAULTS_SHOWN).map((fault) => truncate(fault, MAX_FAULT_CHARS));
    if (faults.length > MAX_FAULTS_SHOWN) shown.push(`and ${faults.length - MAX_FAULTS_SHOWN} more`);
    return `${formatToolName(module, tool.name)} is usable, but check its ${direction}Schema: ${shown.join('; ')}`;
  });
}

export function formatDisabledWarning(module: string, tool: string, reason: string): string {
  return `${formatToolName(module, tool)} is disabled: ${reason}`;
}

/** Formats a tool's name for a message, in the way that a script writes it. */
export function formatToolName(module: string, tool: string): string {
  return `modules['${module}']['${tool}']`;
}
