// Follows values through a script without running it. Each variable and field collects all that it may ever hold,
// and the script is gone over until nothing more is learnt. Code that surely does not run is not entered.
// Annotations play no part: they are erased before the script runs, so they cannot make it right or wrong.
import type * as TS from 'typescript';
import type { Library } from '../library.js';
import type { ObjectShape } from '../shapes.js';
import { contains, isOnlyType } from '../syntax.js';
import { ts } from '../tools.js';
import { evaluate } from './expressions.js';
import { Frame } from './frame.js';
import { apply, closureOf, UNKNOWN_ARGUMENTS } from './functions.js';
import { Heap } from './heap.js';
import { type Need, Uses } from './uses.js';
import { type Cell, mayBeFalsy, mayBeTruthy, Thing, UNDEFINED, UNKNOWN, union, type Values } from './values.js';

/** Helpers that call helpers multiply frames. Ordinary scripts need a few dozen. */
const MAX_FRAMES = 20_000;
/** A loop over a written-out list that is no longer than this is followed for each element apart. */
const MAX_UNROLLED = 12;

export class TooIntricate extends Error {}

export class Flow {
  readonly heap: Heap;
  uses = new Uses();
  frame: Frame;
  /** The frames of the functions that are being followed, for recursion. */
  readonly active = new Map<Thing, Frame>();
  readonly #library: Library;
  readonly #resolve: (name: TS.Identifier) => TS.Symbol | undefined;
  readonly #symbols = new Map<TS.Identifier, TS.Symbol | undefined>();
  readonly #modules = new Thing('object', 'modules');
  readonly #globalThis: Thing;
  #frames = 0;
  #depth = 0;
  #forked = false;

  constructor(file: TS.SourceFile, library: Library, modules: ObjectShape['fields']) {
    this.#library = library;
    this.#resolve = library.scopesOf(file);
    this.frame = new Frame(file);
    this.heap = new Heap(library, (closure) => {
      const site = closure.closure?.node ?? file;
      this.heap.escape(apply(this, closure, { site, self: [UNKNOWN], ...UNKNOWN_ARGUMENTS }));
    });
    this.#modules.shape = { kind: 'object', fields: modules };
    this.#globalThis = this.heap.open(new Thing('object'));
    this.heap.define(this.#globalThis, 'modules', [this.#modules]);
    this.heap.define(this.#globalThis, 'state', [UNKNOWN]);
  }

  /** `script` is the function that normalising made. */
  follow(script: TS.Expression): void {
    do {
      this.heap.beginPass();
      this.uses = new Uses();
      for (const main of evaluate(this, script))
        apply(this, main, { site: script, self: [], list: [], more: [UNDEFINED] });
    } while (this.heap.changed);
  }

  get direct(): boolean {
    return !this.#forked;
  }

  /** Does `work` in the frame that this one has for a place and a purpose. */
  within<T>(place: object, purpose: unknown, make: () => Frame, work: (frame: Frame) => T): T {
    const outer = this.frame;
    this.frame = outer.once(place, purpose, () => {
      if (++this.#frames > MAX_FRAMES) throw new TooIntricate();
      return make();
    });
    // Conditions in the script's own body come before every caller, and so favour none of them.
    if (++this.#depth <= 2) this.#forked = false;
    const result = work(this.frame);
    this.#depth--;
    this.frame = outer;
    return result;
  }

  /** The ways that a condition may go. */
  branch(condition: Values): { yes: boolean; no: boolean } {
    const yes = condition.length === 0 || condition.some(mayBeTruthy);
    const no = condition.length === 0 || condition.some(mayBeFalsy);
    this.#forked ||= yes && no;
    return { yes, no };
  }

  /** The elements of a short list one by one, or `undefined` if they must be taken together. */
  unrolled([list, other]: Values): Cell[] | undefined {
    const tuple = list && !other ? this.heap.tupleOf(list) : undefined;
    return tuple && tuple.length <= MAX_UNROLLED && this.#frames < MAX_FRAMES / 10 ? tuple : undefined;
  }

  /** The thing that a place in the script makes in this frame. */
  make(place: object, kind: Thing['kind'], purpose: string = kind): Thing {
    return this.frame.once(place, purpose, () => new Thing(kind));
  }

  demand(node: TS.Node | undefined, values: Values, need: Need): Values {
    if (node) this.uses.demands.push({ node, values, need });
    return values;
  }

  /** The script's own variable of that name. One that it merely `declare`s does not exist. */
  symbolOf(name: TS.Identifier): TS.Symbol | undefined {
    if (!this.#symbols.has(name)) {
      const symbol = this.#resolve(name);
      const isReal = symbol?.declarations?.some((declaration) => !ts.findAncestor(declaration, isOnlyType));
      this.#symbols.set(name, isReal ? symbol : undefined);
    }
    return this.#symbols.get(name);
  }

  read(name: TS.Identifier): Values {
    const symbol = this.symbolOf(name);
    if (!symbol) return this.#readGlobal(name);
    this.uses.variables.add(name);
    const frame = this.#frameOf(symbol);
    const held = frame.variable(symbol);
    const declared = symbol.declarations?.findLast((node) => ts.isFunctionLike(node) || ts.isClassExpression(node));
    if (declared) return union([closureOf(declared as TS.FunctionDeclaration, frame)], held);
    // A `var` can be read before it is set.
    const isHoisted = symbol.valueDeclaration && ts.isVariableDeclaration(symbol.valueDeclaration);
    return union(held, isHoisted && symbol.flags & ts.SymbolFlags.FunctionScopedVariable ? [UNDEFINED] : []);
  }

  write(name: TS.Identifier, values: Values): void {
    const symbol = this.symbolOf(name);
    if (symbol) this.heap.add(this.#frameOf(symbol).variable(symbol), values);
    else if (this.hasGlobal(name.text)) this.heap.write(this.#globalThis, name.text, values);
    else this.uses.unknownNames.add(name);
  }

  hasGlobal(name: string): boolean {
    const { fields, rest, escaped } = this.#globalThis;
    return (
      name === 'arguments' || fields.has(name) || rest.size > 1 || escaped || this.#library.global(name) !== undefined
    );
  }

  globalNames(): string[] {
    return [...this.#globalThis.fields.keys(), ...this.#library.globalNames()];
  }

  #readGlobal(name: TS.Identifier): Values {
    if (name.text === 'undefined') return [UNDEFINED];
    if (name.text === 'globalThis') return [this.#globalThis];
    if (name.text === 'arguments') return this.heap.lose([...this.frame.call.passed]);
    const written = this.#globalThis.fields.get(name.text);
    if (written) return [...written.values];
    const slot = this.#library.global(name.text);
    if (slot) return this.heap.declared(slot, 'library', name.text);
    if (!this.hasGlobal(name.text)) this.uses.unknownNames.add(name);
    return [UNKNOWN];
  }

  #frameOf({ declarations: [declaration] = [], flags }: TS.Symbol): Frame {
    const isVar = (flags & ts.SymbolFlags.FunctionScopedVariable) !== 0;
    const holds = ({ owner, callee }: Frame) =>
      declaration && declaration !== owner && contains(owner, declaration) && (callee || !isVar);
    let { frame } = this;
    while (frame.parent && !holds(frame)) frame = frame.parent;
    return frame;
  }
}
