// Rewrites a script, in any of the accepted forms, as one async function that returns the script's value.
// The edits keep the order of the code and add no line within it, so positions can be mapped back.
import type * as TS from 'typescript';
import { type Positions, toSubmittedPosition } from '../compile/positions.js';
import type { Position } from '../core/result.js';
import {
  collectNodes,
  contains,
  type FunctionValue,
  findModifier,
  isAssignment,
  isFunctionValue,
  isReference,
  isTypeOnly,
  unwrap,
} from './ast.js';
import { blankOut } from './code-fence.js';
import { getPosition } from './diagnostics.js';
import { ts } from './toolchain.js';

export interface Normalised extends Omit<Positions, 'mappings'> {
  text: string;
}

/** An edit inserts `text` at `start`, and replaces the original text from there to `end` with spaces. */
interface Edit {
  start: number;
  end: number;
  text: string;
}

const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
const replace = (node: TS.Node, text: string, end = node.end): Edit => ({ start: node.getStart(), end, text });

/** With `hasInput`, a script that is a function is called with `input`. */
export function normalise(file: TS.SourceFile, nodes: readonly TS.Node[], hasInput = false): Normalised {
  // A default export or an anonymous function needs a name that the script does not use.
  let generatedName = 'entry';
  for (let count = 0; file.text.includes(generatedName); count++) generatedName = `entry_${count}_`;

  const { edits, tail } = planReturn(file, nodes, generatedName, hasInput ? ['input'] : []);
  edits.push(...file.statements.flatMap((statement) => removeModuleSyntax(statement, generatedName)));

  const insertions: Normalised['insertions'] = [];
  let body = '';
  let copiedUpTo = 0;
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start)) {
    body += file.text.slice(copiedUpTo, start) + text + blankOut(file.text.slice(start, end));
    copiedUpTo = end;
    const { line, column } = getPosition(file, start);
    if (text) insertions.push([line, column, text.length]);
  }
  body += file.text.slice(copiedUpTo);
  // The space stops a final \r from joining the \n. The last comment overrides any source map that the script names.
  const text = `"use strict"; (async function () {\n${body} \n;${tail}});\n//# sourceMappingURL=none`;
  return { text, lines: file.getLineStarts().length, insertions };
}

/** Maps a position in the normalised text to an offset in `file`. Text added after the script maps to its end. */
export function toSubmittedOffset(file: TS.SourceFile, layout: Omit<Normalised, 'text'>, normalised: Position): number {
  const position = toSubmittedPosition(layout, normalised);
  if (!position) return file.text.trimEnd().length;
  return Math.min((file.getLineStarts()[position.line - 1] ?? 0) + position.column - 1, file.text.length);
}

/** Removes `export` and type-only statements, which a function body may not hold, and names an anonymous function. */
function removeModuleSyntax(statement: TS.Statement, generatedName: string): Edit[] {
  if (isTypeOnly(statement) || ts.isExportDeclaration(statement)) return [replace(statement, ';')];
  if (ts.isExportAssignment(statement)) {
    return [replace(statement, `;const ${generatedName} =`, statement.expression.pos)];
  }
  const exported = findModifier(statement, ts.SyntaxKind.ExportKeyword);
  const defaultKeyword = findModifier(statement, ts.SyntaxKind.DefaultKeyword);
  const edits = exported ? [replace(exported, ';', (defaultKeyword ?? exported).end)] : [];
  if (ts.isFunctionDeclaration(statement) && !statement.name?.text) {
    edits.push(insert((statement.typeParameters ?? statement.parameters).pos - 1, ` ${generatedName}`));
  }
  return edits;
}

/** Decides how the script returns its value: through edits to its last statement, or a `tail` that follows it. */
function planReturn(
  file: TS.SourceFile,
  nodes: readonly TS.Node[],
  generatedName: string,
  args: string[],
): { edits: Edit[]; tail: string } {
  const functions = findTopLevelFunctions(file, generatedName);
  const call = `(${args.join()})`;
  const last = file.statements.findLast(isExecutable);
  const value = last && ts.isExpressionStatement(last) ? last.expression : undefined;
  const isUsed = (name: string) =>
    nodes.some((node) => {
      if (!isReference(node) || node.text !== name || ts.isExportAssignment(node.parent)) return false;
      const declaration = functions.get(name);
      return !ts.isExportSpecifier(node.parent) && !(declaration && contains(declaration, node));
    });
  const insertReturn = (expression: TS.Expression, suffix: string) => ({
    edits: [insert(expression.getStart(), ';return ('), insert(expression.end, `)${suffix};`)],
    tail: '',
  });

  if (value) {
    const inner = unwrap(value);
    if (isFunctionValue(inner) || (ts.isIdentifier(inner) && functions.has(inner.text)))
      return insertReturn(value, call);
  }
  const exported = findDefaultExport(file, generatedName);
  if (exported !== undefined && !(functions.has(exported) && isUsed(exported))) {
    return { edits: [], tail: `return typeof ${exported} === "function" ? ${exported}${call} : ${exported};` };
  }
  if (!(last && ts.isReturnStatement(last))) {
    const entry = findEntryFunction(file, functions, isUsed, args.length);
    if (entry !== undefined) return { edits: [], tail: `return ${entry}${call};` };
  }
  // A final assignment is not returned: `state.rows = rows` is written to keep the rows out of the result.
  return value && !isAssignment(unwrap(value)) ? insertReturn(value, '') : { edits: [], tail: '' };
}

/** Whether a statement does anything when execution reaches it. */
function isExecutable(statement: TS.Statement): boolean {
  if (ts.isExportAssignment(statement)) return !ts.isIdentifier(statement.expression);
  return !(
    isTypeOnly(statement) ||
    ts.isFunctionDeclaration(statement) ||
    ts.isEmptyStatement(statement) ||
    ts.isExportDeclaration(statement)
  );
}

function findTopLevelFunctions(file: TS.SourceFile, generatedName: string): Map<string, FunctionValue> {
  const functions = new Map<string, FunctionValue>();
  for (const statement of file.statements) {
    if (ts.isFunctionDeclaration(statement) && statement.body)
      functions.set(statement.name?.text || generatedName, statement);
    if (!ts.isVariableStatement(statement)) continue;
    for (const { name, initializer } of statement.declarationList.declarations) {
      const value = initializer && unwrap(initializer);
      if (value && isFunctionValue(value) && ts.isIdentifier(name)) functions.set(name.text, value);
    }
  }
  return functions;
}

/** Returns the name of the variable or function that holds the default export. */
function findDefaultExport(file: TS.SourceFile, generatedName: string): string | undefined {
  for (const statement of file.statements) {
    if (ts.isExportAssignment(statement)) {
      return ts.isIdentifier(statement.expression) ? statement.expression.text : generatedName;
    }
    if (ts.isFunctionDeclaration(statement) && findModifier(statement, ts.SyntaxKind.DefaultKeyword)) {
      return statement.name?.text || generatedName;
    }
    if (ts.isExportDeclaration(statement) && statement.exportClause && ts.isNamedExports(statement.exportClause)) {
      const local = statement.exportClause.elements.find(({ name }) => name.text === 'default')?.propertyName;
      if (local && ts.isIdentifier(local)) return local.text;
    }
  }
  return undefined;
}

/**
 * Finds the function that the script defines and expects to be called: `main`, or else the only unused function.
 * An unused function might be a leftover that writes, so it counts only in a script that would otherwise do nothing.
 */
function findEntryFunction(
  file: TS.SourceFile,
  functions: Map<string, FunctionValue>,
  isUsed: (name: string) => boolean,
  argumentCount: number,
): string | undefined {
  if (functions.has('main')) return isUsed('main') ? undefined : 'main';
  const hasEffect = (node: TS.Node) =>
    ts.isAwaitExpression(node) ||
    ts.isCallExpression(node) ||
    ts.isReturnStatement(node) ||
    (ts.isExpressionStatement(node) && !ts.isStringLiteral(node.expression));
  if (functions.size === 0 || collectNodes(file, (node) => !ts.isFunctionLike(node)).some(hasEffect)) return undefined;
  const [only, another] = [...functions].filter(([name]) => !isUsed(name));
  if (!only || another) return undefined;
  const [name, { parameters }] = only;
  const needsNoMoreArguments = parameters
    .slice(argumentCount)
    .every((parameter) => parameter.initializer ?? parameter.questionToken ?? parameter.dotDotDotToken);
  return needsNoMoreArguments ? name : undefined;
}
