// Defines what every rule is given: the results of the analysis, and look-ups of the script's variables.
import type * as TS from 'typescript';
import { once } from '../../../util/memoize.js';
import {
  collectNodes,
  type FunctionValue,
  getOutermostWrapper,
  isAccess,
  isAnyCast,
  isAssignment,
  isFunctionValue,
  isReference,
  unwrap,
} from '../../ast.js';
import type { Analysis } from '../../dataflow/analysis.js';
import type { Heap } from '../../dataflow/heap.js';
import type { Usages } from '../../dataflow/usages.js';
import { ts } from '../../toolchain.js';
import { groupBy } from './group-by.js';
import { locateResultValues } from './result-locations.js';

export class RuleContext {
  readonly heap: Heap;
  readonly usages: Usages;
  /** Returns where each value from a tool lies in the tools' results. */
  readonly getResultLocations = once(() => locateResultValues(this.analysis));
  readonly #getReferences: () => Map<TS.Symbol | undefined, TS.Identifier[]>;

  constructor(
    readonly analysis: Analysis,
    /** The normalised script. */
    readonly file: TS.SourceFile,
    /** Returns the name of the first module that has a tool of this name. */
    readonly findModuleWithTool: (tool: string) => string | undefined,
  ) {
    this.heap = analysis.heap;
    this.usages = analysis.usages;
    this.#getReferences = once(() =>
      groupBy(collectNodes(file).filter(isReference), (name) => analysis.findSymbol(name)),
    );
  }

  /** Returns every read and write of a variable in source order, reachable or not. The declaration is left out. */
  findReferences(name: TS.Identifier): TS.Identifier[] {
    const symbol = this.analysis.findSymbol(name);
    return (symbol && this.#getReferences().get(symbol)) ?? [];
  }

  findAssignments(name: TS.Identifier): TS.BinaryExpression[] {
    return this.findReferences(name).flatMap((reference) => {
      const { parent } = getOutermostWrapper(reference);
      return isAssignment(parent) && parent.left === reference ? parent : [];
    });
  }

  /** Returns the declaration of the variable that `node` names, if it names one. */
  findDeclaration(node: TS.Node | undefined): TS.Declaration | undefined {
    return node && ts.isIdentifier(node) ? this.analysis.findSymbol(node)?.valueDeclaration : undefined;
  }

  /** Returns the function that an expression is, or that it names. */
  findFunction(expression: TS.Expression): FunctionValue | undefined {
    const declaration = this.findDeclaration(unwrap(expression)) ?? unwrap(expression);
    const node = ts.isVariableDeclaration(declaration) ? declaration.initializer : declaration;
    return node && isFunctionValue(node) ? node : undefined;
  }

  /** Whether the script casts a value or its owner to `any`, either here or in the initializer of its variable. */
  isCastToAny(node: TS.Node | undefined): boolean {
    if (!node || !ts.isExpression(node)) return false;
    if (isAnyCast(node)) return true;
    const inner = unwrap(node);
    if (isAccess(inner)) return this.isCastToAny(inner.expression);
    const declaration = this.findDeclaration(inner);
    const initializer = declaration && ts.isVariableDeclaration(declaration) ? declaration.initializer : undefined;
    return initializer !== undefined && isAnyCast(initializer);
  }
}
