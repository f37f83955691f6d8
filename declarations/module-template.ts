// Prints one module's declarations as a template, in which type names are placeholders. The template does not depend
// on any other module, so it is built once and reused in every `ModuleSet`.
import type { Direction } from './comments.js';
import type { Definition } from './json-schema/normal-form.js';
import { readSchema } from './json-schema/reader.js';
import { type JsonSchema, SchemaError } from './json-schema/references.js';
import { reserveName, toBaseName, toModuleBaseName, toPlaceholder } from './names.js';
import { printTypes, type RootType } from './printer.js';
import { schemaToType } from './schema-to-type.js';
import { prependComment, quote } from './syntax.js';
import { ANY, NEVER, stripComments, type Type, TypeTable } from './types.js';

/** A second way to call a tool. It is declared once, as a generic interface, for all the tools that have it. */
export interface Overload {
  readonly name: string;
  readonly comment: string;
  /** A call signature, in which `Input` and `Output` stand for the tool's own types. */
  readonly signature: string;
}

/** A JSON Schema, or a function that returns a schema which is already in normal form. */
export type SchemaSource = JsonSchema | (() => Definition);

export interface ToolSource {
  readonly name: string;
  readonly description?: string | undefined;
  readonly input?: SchemaSource | undefined;
  readonly output?: SchemaSource | undefined;
  readonly overload?: Overload | undefined;
}

export interface ModuleSource {
  readonly name: string;
  readonly description?: string | undefined;
  readonly tools: readonly ToolSource[];
}

/**
 * The two texts differ only for a tool with an overload. TypeScript takes the first signature that fits a call, so the
 * overload is shown first. The checker takes the input type from the first, so there the tool's own comes first.
 */
export interface Signature {
  readonly shown: string;
  readonly checked: string;
}

export interface ModuleTemplate {
  readonly name: string;
  readonly description: string;
  /** The declaration of each type, by its preferred name. Its fields carry the markers of constraints.ts. */
  readonly types: ReadonlyMap<string, string>;
  /** The signature of each tool, as a member of the module's type, by the tool's name. */
  readonly tools: ReadonlyMap<string, Signature>;
  /** True if the tools share definitions, so that one tool may lead to a great many types. */
  readonly hasSharedTypes: boolean;
}

/** The result type of a tool that has no output schema. */
const UNTYPED_RESULT =
  '{ success: true; /** a list or text */ result?: any; [key: string]: any } | { success: false; error: string }';

/** If more tools than this have no output schema, `UNTYPED_RESULT` is declared once under a name. */
const MAX_INLINE_UNTYPED_RESULTS = 2;

export function buildModuleTemplate(source: ModuleSource): ModuleTemplate {
  const table = new TypeTable();
  const roots: RootType[] = [];
  const takenNames = new Set<string>();

  /** Adds a type to be declared, and returns the placeholder for its name. */
  function addRoot(type: Type, preferredName: string): string {
    const name = reserveName(takenNames, preferredName);
    roots.push({ name, type });
    return toPlaceholder(name);
  }

  const untypedCount = source.tools.filter((tool) => tool.output === undefined).length;
  const untypedName =
    untypedCount > MAX_INLINE_UNTYPED_RESULTS
      ? reserveName(takenNames, `${toModuleBaseName(source.name)}Output`)
      : undefined;
  const untypedResult = untypedName ? toPlaceholder(untypedName) : UNTYPED_RESULT;

  function printParameter({ name, input }: ToolSource): { isOptional: boolean; text: string } {
    const noInput = { isOptional: true, text: '{}' };
    if (input === undefined) return noInput;
    const type = convertSchema(input, 'input', table);
    // An empty `properties` means that the tool takes no fields. A schema without `properties` takes any.
    const impliedRest = typeof input === 'object' && 'properties' in input ? NEVER : ANY;
    if (type.kind === 'object' && type.fields.length === 0 && (type.rest ?? impliedRest) === NEVER) return noInput;
    return { isOptional: allowsEmptyObject(type), text: addRoot(type, `${toBaseName(name)}Input`) };
  }

  function printResult({ name, output }: ToolSource): string {
    if (output === undefined) return untypedResult;
    return addRoot(convertSchema(output, 'output', table), `${toBaseName(name)}Output`);
  }

  const overloadNames = new Map<Overload, string>();

  function printSignature(tool: ToolSource): Signature {
    const { name, description = '', overload } = tool;
    const input = printParameter(tool);
    const result = printResult(tool);
    const own = `(input${input.isOptional ? '?' : ''}: ${input.text}) => Promise<${result}>`;
    const print = (type: string) => prependComment(description, `${quote(name)}: ${type};`);
    if (!overload) return { shown: print(own), checked: print(own) };

    const overloadName = overloadNames.get(overload) ?? reserveName(takenNames, `${overload.name}Shape`);
    overloadNames.set(overload, overloadName);
    const other = `${toPlaceholder(overloadName)}<${input.text}, ${result}>`;
    return { shown: print(`${other} & (${own})`), checked: print(`(${own}) & ${other}`) };
  }

  const tools = new Map(source.tools.map((tool) => [tool.name, printSignature(tool)]));
  const types = printTypes(roots, table, overloadNames.values());
  if (untypedName) types.set(untypedName, `type ${untypedResult} = ${UNTYPED_RESULT};`);
  for (const [{ comment, signature }, name] of overloadNames) {
    types.set(name, prependComment(comment, `interface ${toPlaceholder(name)}<Input, Output> { ${signature} }`));
  }
  const hasSharedTypes = source.tools.some(({ input }) => typeof input === 'function');
  return { name: source.name, description: source.description ?? '', types, tools, hasSharedTypes };
}

function convertSchema(schema: SchemaSource, direction: Direction, table: TypeTable): Type {
  if (typeof schema === 'function') return schemaToType(schema(), direction, table);
  try {
    // A reference to a meta-schema gets this short substitute, because a model already knows what a JSON Schema is.
    const { root } = readSchema(schema, () => ({ type: ['object', 'boolean'], description: 'A JSON Schema' }));
    return schemaToType(root, direction, table);
  } catch (error) {
    // An unreadable schema gets this far only if another library validates for the tool, as a Standard Schema does.
    if (error instanceof SchemaError) return ANY;
    throw error;
  }
}

/** Returns whether `{}` has this type. A call with no argument sends `{}`, so the argument is then optional. */
function allowsEmptyObject(commentedType: Type): boolean {
  const type = stripComments(commentedType);
  if (type.kind === 'object') return type.fields.every((field) => !field.required);
  if (type.kind === 'union') return type.members.some(allowsEmptyObject);
  if (type.kind === 'intersection') return type.members.every(allowsEmptyObject);
  return type.kind === 'recursive' ? allowsEmptyObject(type.body ?? ANY) : type === ANY;
}
