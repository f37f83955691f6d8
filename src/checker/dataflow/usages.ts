// Defines what the analysis records about how a script uses its values. These records are the input of the rules.
// A function is analysed once for each caller, so one node may have several records. Unreachable code has none.
import type * as TS from 'typescript';
import type { AbstractObject, Callable, ValueSet, Values } from './values.js';

interface Usage {
  node: TS.Node;
  /** Whether no condition of unknown outcome lies between the caller and this node. */
  isUnconditional: boolean;
}

/** A read of a property whose name is known. `node` is the property access, or the element of a pattern. */
export interface PropertyRead extends Usage {
  name: string;
  /** The values that the property is read from. */
  owners: Values;
  /** The expression that it is read from. A nested pattern or a parameter has none. */
  ownerNode: TS.Node | undefined;
}

export interface ToolCall extends Usage {
  tool: AbstractObject;
  input: Values;
  argument: TS.Expression | undefined;
  /** `Heap.clock` when the analysis first reached the call. */
  time: number;
}

/** A call of one of the script's own functions that is written in the script, unlike a call of a callback. */
export interface HelperCall {
  node: TS.Node;
  callee: Callable;
  args: readonly Values[];
  argumentNodes: readonly TS.Expression[];
}

/** A `+` or a `+=`. */
export interface Addition {
  node: TS.BinaryExpression;
  left: Values;
  right: Values;
}

export interface Comparison {
  /** The equality test, the case clause, or the call of an array's `includes` or a set's `has`. */
  node: TS.Node;
  left: Values;
  right: Values;
  isStrict: boolean;
}

/**
 * The kind of value that an operation expects. `comparable` is for `<` and its like. `text` is for a value that is
 * converted to a string. `awaited` is for any other operation that looks inside the value, which a promise prevents.
 */
export type Expectation = 'number' | 'comparable' | 'text' | 'iterable' | 'function' | 'awaited' | 'condition';

/** An expression in a position that expects a certain kind of value. */
export interface Operand {
  node: TS.Node;
  values: Values;
  expected: Expectation;
}

export class Usages {
  readonly reads: PropertyRead[] = [];
  readonly toolCalls: ToolCall[] = [];
  readonly helperCalls: HelperCall[] = [];
  readonly additions: Addition[] = [];
  readonly comparisons: Comparison[] = [];
  readonly operands: Operand[] = [];
  /** The values that the script tests in any way, such as with `if`, `===`, `typeof`, `in`, `?.` or `??`. */
  readonly testedValues: ValueSet = new Set();
  /** The reads of the script's own variables. */
  readonly variableReads = new Set<TS.Identifier>();
  readonly awaits = new Set<TS.Node>();
  readonly unknownNames = new Set<TS.Identifier>();
  readonly constantAssignments = new Set<TS.Identifier>();
  /**
   * The values of each expression that could serve as a fallback: an operand of `&&`, `||` or `??`, a branch of `?:`,
   * a default, an element of an array literal, or the right side of an assignment.
   */
  readonly alternatives = new Map<TS.Node, Values>();
}
