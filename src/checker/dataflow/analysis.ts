// The data-flow analysis: an abstract interpreter that works out which values each expression of a script may have.
//
// It walks the syntax tree as an interpreter would, but computes with sets of abstract values (values.ts), such as
// "a string", "the number 5" or "an object made at this place". A tool call returns the values that its declared type
// allows. The script's own type annotations are ignored: they are erased before it runs, so they cannot make it right
// or wrong.
//
// - It is flow-insensitive. A variable or field has one set, and each assignment adds to that set. A branch is skipped
//   only if its condition can never select it.
// - It runs to a fixed point. A pass may add to a set that earlier code has already read, so passes repeat until one
//   changes nothing. Sets only grow and their size is limited, so that pass always comes.
// - It is context-sensitive. A function gets a frame (frame.ts) for each chain of calls that reaches it, so a helper's
//   callers do not mix their values. If that takes too many frames, the analysis starts again with one per function.
// - It over-approximates. What it cannot track is `UNKNOWN`, about which no rule complains. An object that is passed
//   to untracked code "escapes" (heap.ts), and a later write to an unknown target may have changed it.
//
// The analysis reports nothing itself. It records how the script uses its values (usages.ts), and the rules check the
// records of the last pass. To follow the interpreter, start at `execute` (statements.ts) and `evaluate`
// (expressions.ts). This file holds the state that they share, and runs the passes.
import type * as TS from 'typescript';
import { SCRIPTS_MODULE } from '../../../declarations/scripts-module.js';
import { contains, isTypeOnly } from '../ast.js';
import type { TypeRef } from '../declared-types.js';
import { ts } from '../toolchain.js';
import type { Resolver, TypeEnvironment } from '../type-environment.js';
import { evaluate } from './expressions.js';
import { Frame } from './frame.js';
import { type Call, callEach, callFunction, getClosure } from './functions.js';
import { Heap } from './heap.js';
import { isMeantAsOwnVariable, SHADOWED_GLOBALS } from './shadowed-globals.js';
import { type Expectation, Usages } from './usages.js';
import {
  AbstractObject,
  isObject,
  mayBeFalsy,
  mayBeTruthy,
  type ObjectKind,
  UNDEFINED,
  UNKNOWN,
  union,
  type ValueSet,
  type Values,
} from './values.js';

/** A loop over an array literal of up to this many elements is unrolled: each element gets its own frame. */
const MAX_UNROLLED_ELEMENTS = 12;

// A context-sensitive analysis may never end: each call of `a = a.plus(b)` makes an object with a `plus` of its own.
// Ordinary scripts stay far below these limits.
const MAX_FRAMES = 1000;
const MAX_FRAME_DEPTH = 40;
const MAX_PASSES = 16;

/** The script's own body runs at depth 1, so a call or an unrolled iteration in that body runs at depth 2. */
const TOP_LEVEL_CALL_DEPTH = 2;

class ContextLimitError extends Error {}

export interface AnalysisInput {
  /** The async function that `normalise` wrapped the script in. */
  script: TS.Expression;
  environment: TypeEnvironment;
  /** The type of each module, by its name. Saved scripts are the module `SCRIPTS_MODULE`. */
  modules: ReadonlyMap<string, TypeRef>;
  /** Whether the global `input` exists. */
  hasInput: boolean;
  /** Whether to follow the parts of results that have no schema (result-part.ts). The rules need this to be off. */
  tracesResults: boolean;
}

/** The outcomes that a condition may have. */
export interface Branches {
  mayBeTrue: boolean;
  mayBeFalse: boolean;
}

/** Analyses a script context-sensitively, or context-insensitively if that exceeds the limits. */
export function analyse(input: AnalysisInput): Analysis {
  try {
    return new Analysis(input, true);
  } catch (error) {
    if (!(error instanceof ContextLimitError)) throw error;
    return new Analysis(input, false);
  }
}

/** The state of the interpreter. The constructor runs the analysis, so a new instance already holds the results. */
export class Analysis {
  readonly heap: Heap;
  readonly tracesResults: boolean;
  /** What the current pass has recorded. */
  usages = new Usages();
  /** The frame that is being interpreted. */
  frame: Frame;
  /** What the script may return. */
  result: Values = [];
  /** The frame of each function that is running. A recursive call reuses that frame, which ends the recursion. */
  readonly activeCalls = new Map<AbstractObject, Frame>();
  readonly #rootFrame: Frame;
  readonly #environment: TypeEnvironment;
  readonly #resolve: Resolver;
  readonly #symbols = new Map<TS.Identifier, TS.Symbol | undefined>();
  readonly #globalThis: AbstractObject;
  readonly #scriptsType: TypeRef | undefined;
  #frameCount = 0;
  #frameDepth = 0;
  #hasBranched = false;

  constructor(
    { script, environment, modules, hasInput, tracesResults }: AnalysisInput,
    readonly isContextSensitive: boolean,
  ) {
    this.#environment = environment;
    this.tracesResults = tracesResults;
    this.#resolve = environment.createResolver(script.getSourceFile());
    this.#rootFrame = new Frame(script.getSourceFile());
    this.frame = this.#rootFrame;
    // Untracked code may call a function that escaped with any arguments, and keep its result.
    this.heap = new Heap(environment, (callee) => {
      const call: Call = {
        site: callee.closure?.node ?? script,
        thisValues: [UNKNOWN],
        args: [],
        extraArgs: [UNKNOWN],
      };
      this.heap.escape(callFunction(this, callee, call));
    });
    const modulesObject = new AbstractObject('object', 'modules');
    modulesObject.type = { kind: 'object', fields: new Map([...modules].filter(([name]) => name !== SCRIPTS_MODULE)) };
    this.#globalThis = this.heap.markOpen(new AbstractObject('object'));
    this.heap.define(this.#globalThis, 'modules', [modulesObject]);
    this.heap.define(this.#globalThis, 'state', [UNKNOWN]);
    if (hasInput) this.heap.define(this.#globalThis, 'input', [UNKNOWN]);
    this.#scriptsType = modules.get(SCRIPTS_MODULE);
    this.#runToFixedPoint(script);
  }

  #runToFixedPoint(script: TS.Expression): void {
    let passes = 0;
    do {
      if (++passes > MAX_PASSES && this.isContextSensitive) throw new ContextLimitError();
      this.heap.beginPass();
      this.activeCalls.clear();
      this.usages = new Usages();
      const call: Call = { site: script, thisValues: [], args: [], extraArgs: [UNDEFINED] };
      this.result = this.heap.unwrapPromises(callEach(this, evaluate(this, script), call));
    } while (this.heap.hasChanged);
  }

  /** Whether no condition of unknown outcome has been met since the script's body made the latest call. */
  get isUnconditional(): boolean {
    return !this.#hasBranched;
  }

  /** Runs `work` in a nested frame. For the same current frame, `site` and `key`, each pass gets the same frame. */
  runInFrame<T>(site: object, key: unknown, createFrame: () => Frame, work: (frame: Frame) => T): T {
    const outer = this.frame;
    const createWithinLimits = () => {
      if (++this.#frameCount > MAX_FRAMES || this.#frameDepth > MAX_FRAME_DEPTH) throw new ContextLimitError();
      return createFrame();
    };
    this.frame = this.isContextSensitive
      ? outer.memoize(site, key, createWithinLimits)
      : this.#rootFrame.memoize(this, key, createFrame);
    // A condition in the script's own body comes before the call, so it cannot tell a helper's callers apart.
    if (++this.#frameDepth <= TOP_LEVEL_CALL_DEPTH) this.#hasBranched = false;
    const result = work(this.frame);
    this.#frameDepth--;
    this.frame = outer;
    return result;
  }

  /** Returns the outcomes that a condition may have. If it may have both, the code after it counts as conditional. */
  branch(condition: Values): Branches {
    const mayBeTrue = condition.length === 0 || condition.some(mayBeTruthy);
    const mayBeFalse = condition.length === 0 || condition.some(mayBeFalsy);
    this.#hasBranched ||= mayBeTrue && mayBeFalse;
    return { mayBeTrue, mayBeFalse };
  }

  /** Returns the elements one by one if `values` is a single short tuple, and otherwise `undefined`. */
  findElementsToUnroll(values: Values): ValueSet[] | undefined {
    const tuple = this.heap.getSingleTuple(values);
    return tuple && tuple.length <= MAX_UNROLLED_ELEMENTS && this.isContextSensitive ? tuple : undefined;
  }

  /** Returns the object that `site` creates in the current frame. `key` tells apart several objects of one site. */
  allocate(site: object, kind: ObjectKind, key: string = kind): AbstractObject {
    return this.frame.memoize(site, key, () => new AbstractObject(kind));
  }

  /** Records that the script uses `node` where a certain kind of value is expected. Returns `values` unchanged. */
  recordOperand(node: TS.Node | undefined, values: Values, expected: Expectation): Values {
    if (node) this.usages.operands.push({ node, values, expected });
    return expected === 'condition' ? this.recordTest(values) : values;
  }

  /** Records that the script tests these values. Returns them unchanged. */
  recordTest(values: Values): Values {
    for (const value of values) this.usages.testedValues.add(value);
    return values;
  }

  /** Returns the script's own variable that a name refers to. One that is only `declare`d does not count. */
  findSymbol(name: TS.Identifier): TS.Symbol | undefined {
    if (!this.#symbols.has(name)) {
      const symbol = this.#resolve(name);
      const exists = symbol?.declarations?.some((declaration) => !ts.findAncestor(declaration, isTypeOnly));
      this.#symbols.set(name, exists ? symbol : undefined);
    }
    return this.#symbols.get(name);
  }

  readVariable(name: TS.Identifier): Values {
    const symbol = this.findSymbol(name);
    if (!symbol) return this.#readGlobal(name);
    this.usages.variableReads.add(name);
    const frame = this.#findDeclaringFrame(symbol);
    const assigned = frame.getVariable(symbol);
    // The name of a function or of a class expression has its value without an assignment.
    const callable = symbol.declarations?.findLast((node) => ts.isFunctionLike(node) || ts.isClassExpression(node));
    if (callable) return union([getClosure(callable as TS.FunctionDeclaration, frame)], assigned);
    // A `var` can be read before it is set.
    const isVariable = symbol.valueDeclaration && ts.isVariableDeclaration(symbol.valueDeclaration);
    return union(assigned, isVariable && symbol.flags & ts.SymbolFlags.FunctionScopedVariable ? [UNDEFINED] : []);
  }

  writeVariable(name: TS.Identifier, values: Values): void {
    const symbol = this.findSymbol(name);
    if (symbol) this.heap.add(this.#findDeclaringFrame(symbol).getVariable(symbol), values);
    else if (this.#mayAssignGlobal(name.text)) this.heap.write(this.#globalThis, name.text, values);
    else this.usages.unknownNames.add(name);
  }

  /** Any global may exist once `globalThis` has escaped, or was written to under an unknown key. */
  get #mayHaveAnyGlobal(): boolean {
    return this.#globalThis.hasEscaped || this.heap.hasUnknownKeyWrite(this.#globalThis);
  }

  /** Whether a global may exist. */
  hasGlobal(name: string): boolean {
    if (this.#mayHaveAnyGlobal || name === 'arguments' || this.#globalThis.fields.has(name)) return true;
    return this.#readDeclaredGlobal(name) !== undefined;
  }

  /** An assignment to an undeclared `csv` lacks its `let`, and is not meant to replace the global. */
  #mayAssignGlobal(name: string): boolean {
    return SHADOWED_GLOBALS.has(name)
      ? this.#mayHaveAnyGlobal || this.#globalThis.fields.has(name)
      : this.hasGlobal(name);
  }

  listGlobalNames(): string[] {
    const scripts = this.#scriptsType ? ['scripts'] : [];
    return [...this.#globalThis.fields.keys(), ...scripts, ...this.#environment.listGlobalNames()];
  }

  #readGlobal(name: TS.Identifier): Values {
    if (name.text === 'undefined') return [UNDEFINED];
    if (name.text === 'globalThis') return [this.#globalThis];
    if (name.text === 'arguments') return this.heap.escapeToUnknown([...this.frame.functionFrame.argumentValues]);
    const field = this.#globalThis.fields.get(name.text);
    if (field) return [...field.values];
    const declared = this.#readDeclaredGlobal(name.text);
    if (declared && !isMeantAsOwnVariable(name, declared)) return declared;
    if (declared ? !this.#mayHaveAnyGlobal : !this.hasGlobal(name.text)) this.usages.unknownNames.add(name);
    return [UNKNOWN];
  }

  #readDeclaredGlobal(name: string): Values | undefined {
    if (name === 'scripts' && this.#scriptsType) {
      const scripts = this.heap.instantiate(this.#scriptsType, 'modules', SCRIPTS_MODULE);
      for (const object of scripts.filter(isObject)) object.module = SCRIPTS_MODULE;
      return scripts;
    }
    // These two exist only in some runs, whatever the library declares.
    const typeRef = name === 'scripts' || name === 'input' ? undefined : this.#environment.findGlobal(name);
    return typeRef && this.heap.instantiate(typeRef, 'library', name);
  }

  /** Returns the innermost frame whose code declares a variable. A `var` belongs to a function, never to a loop. */
  #findDeclaringFrame({ declarations: [declaration] = [], flags }: TS.Symbol): Frame {
    const isFunctionScoped = (flags & ts.SymbolFlags.FunctionScopedVariable) !== 0;
    const declares = ({ node, callee }: Frame) =>
      declaration && declaration !== node && contains(node, declaration) && (callee || !isFunctionScoped);
    let { frame } = this;
    while (frame.parent && !declares(frame)) frame = frame.parent;
    return frame;
  }
}
