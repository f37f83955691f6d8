// Shared by the host and the compiler process. Defines the messages between them. A process has one job at a time.
import type { DeclaredModule } from '../../declarations/index.js';
import type { Diagnostic, Position, RunError } from '../core/result.js';
import type { Installation } from './installation.js';
import type { Script } from './script.js';

/** A failure has at least one diagnostic that is an error. A success has only warnings. */
export type CompileResult =
  { script: Script; diagnostics: Diagnostic[] } | { error: RunError; diagnostics: Diagnostic[] };

/** The parts of a module's declarations that the type check needs. */
export type ModuleDeclarations = Pick<DeclaredModule, 'name' | 'types' | 'constraints' | 'tools'>;

/** The one argument of a compiler process, as JSON. */
export interface CompilerSettings {
  installation: Installation;
  codeCache: { file: string | undefined; isWritable: boolean };
}

/** A message from the host to a compiler process. */
export type CompilerRequest =
  /** The host sends each module once. Later jobs refer to it by `key`. */
  | { type: 'module'; key: string; module: ModuleDeclarations }
  /** `text` is the script, and `modules` lists module keys. Without `modules`, the type check is skipped. */
  | { type: 'compile'; modules: string[] | undefined; text: string; hasInput?: boolean | undefined };

/** A message from a compiler process to the host. */
export type CompilerReply =
  /** `text` is a new code cache, in base64. The process has seen no script yet, so the host may trust it. */
  | { type: 'ready'; text: string }
  /** The flag is set when the process holds so much memory from earlier jobs that it should be replaced. */
  | { type: 'compiled'; compiled: CompileResult; needsRecycling: boolean };

/** Builds the result for a failure that has no position in the script. */
export function buildFailure(kind: RunError['kind'], code: string, message: string): CompileResult {
  return { error: { kind, code, message }, diagnostics: [{ severity: 'error', code, message }] };
}

/** Paused runs store the analysis. It only improves messages, so the host ignores one that has another version. */
export const ANALYSIS_VERSION = 1;

/**
 * The form of `Script.analysis`: how a script uses tools' results. The host compares it with the real results, to
 * explain a wrong value or an exception.
 */
export type ScriptAnalysis = {
  version: typeof ANALYSIS_VERSION;
  fieldReads: FieldRead[];
  nullableUses: NullableUse[];
};

/**
 * A field's name, or a step that may lead to many values:
 * - `member`: each element of an array, or each value of an object.
 * - `flatten`: each element of an array, or else the value itself, as `flatMap` treats it.
 * - `toList`: each element of what the global `toList` returns.
 */
export type Step = string | { each: 'member' | 'flatten' | 'toList' };

/** A place in the results of one tool. */
export type ResultPath = { module: string; tool: string; steps: Step[] };

/** A read of a field from the result of a tool that has no output schema. */
export type FieldRead = Pick<Position, 'line' | 'column'> & {
  name: string;
  /** The values that the field may be read from. */
  owners: ResultPath[];
  /** What the script uses if the field is absent, such as `r.result` in `r.rows ?? r.result`. */
  fallbacks: ResultPath[];
};

/** Code that fails if a nullable or optional part of a tool's result has no value. */
export type NullableUse = {
  sources: ResultPath[];
  firstLine: number;
  lastLine: number;
  /** The property that the code reads from the value. */
  property?: string;
  /** Set if the code does arithmetic on the value, which gives NaN and does not throw. */
  isArithmetic?: true;
  /** Where the code sends the value: the tool, and the path in its input. */
  input?: { tool: string; path: string };
};

/** Formats steps as a model would write them, with `[]` for each member: `rows[].owner`. */
export function formatSteps(steps: readonly Step[]): string {
  const formatName = (name: string) => (/^[A-Za-z_$][\w$]*$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`);
  return steps
    .map((step) => (typeof step === 'string' ? formatName(step) : '[]'))
    .join('')
    .replace(/^\./, '');
}
