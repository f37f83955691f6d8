// Interprets calls of the script's own functions and classes, and of tools. Built-ins are in built-ins.ts.
import type * as TS from 'typescript';
import { getOrCreate } from '../../util/memoize.js';
import { findModifier } from '../ast.js';
import { isUntypedResult } from '../declared-types.js';
import { ts } from '../toolchain.js';
import type { Analysis } from './analysis.js';
import { assign } from './assignments.js';
import { callBuiltIn } from './built-ins.js';
import { evaluate } from './expressions.js';
import { Frame } from './frame.js';
import type { Heap } from './heap.js';
import { defineMember } from './objects.js';
import { ResultPart } from './result-part.js';
import { execute } from './statements.js';
import {
  AbstractObject,
  type Callable,
  isObject,
  isUnknown,
  type ObjectKind,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Value,
  type Values,
} from './values.js';

export interface Call {
  site: TS.Node;
  thisValues: Values;
  args: readonly Values[];
  /** The values of any argument after `args`. This is just `undefined` if the call has no more arguments. */
  extraArgs: Values;
  /** The expression for `this`. It and `argumentNodes` are set only for a call that is written in the script. */
  receiver?: TS.Expression | undefined;
  argumentNodes?: readonly TS.Expression[] | undefined;
  /** Tells apart the calls that one site makes for the elements of an unrolled array. */
  iteration?: number | undefined;
  /** Whether the site may call another function instead. */
  isOneOfSeveral?: boolean;
}

export function getArgument({ args, extraArgs }: Call, index: number): Values {
  return args[index] ?? extraArgs;
}

/** Returns the values of all arguments from `index` onwards. */
export function getArgumentsFrom({ args, extraArgs }: Call, index: number): Values {
  const hasNoMore = extraArgs.length === 1 && extraArgs[0] === UNDEFINED;
  return union(...args.slice(index), hasNoMore ? [] : extraArgs);
}

/** Returns the function object that `node` defines in `frame`. */
export function getClosure(node: Callable, frame: Frame): AbstractObject {
  return frame.memoize(node, 'closure', () =>
    Object.assign(new AbstractObject('function'), { closure: { node, frame } }),
  );
}

/** Calls each function that the callee may be, and returns all their results. */
export function callEach(analysis: Analysis, callees: Values, call: Call): Values {
  const isOneOfSeveral = callees.filter(({ kind }) => kind === 'function' || kind === 'unknown').length > 1;
  return unionMap(callees, (callee) => callFunction(analysis, callee, { isOneOfSeveral, ...call }));
}

export function callFunction(analysis: Analysis, callee: Value, call: Call): Values {
  if (isUnknown(callee)) return analysis.heap.escapeToUnknown(union(call.thisValues, getArgumentsFrom(call, 0)));
  if (!isObject(callee) || callee.kind !== 'function') return [];
  if (callee.origin === 'modules') return callTool(analysis, callee, call);
  if (!callee.closure) return callBuiltIn(analysis, callee, call);

  const { node, frame: definingFrame } = callee.closure;
  const { site, args, argumentNodes } = call;
  if (argumentNodes) analysis.usages.helperCalls.push({ node: site, callee: node, args, argumentNodes });
  const activeFrame = analysis.activeCalls.get(callee);
  if (activeFrame) {
    // The call only adds its arguments to the active frame. If they are new, the next pass runs the body with them.
    const { frame } = analysis;
    analysis.frame = activeFrame;
    bindArguments(analysis, node, call);
    analysis.frame = frame;
    return buildResult(analysis, node, activeFrame);
  }
  // This object stands for the pair of the site and the iteration, so that each pair gets its own frame.
  const callSite = analysis.frame.memoize(call.site, call.iteration ?? 'call', () => ({}));
  const createFrame = () => new Frame(node, definingFrame, callee);
  return analysis.runInFrame(callSite, callee, createFrame, (frame) => {
    analysis.activeCalls.set(callee, frame);
    bindArguments(analysis, node, call);
    if (ts.isClassLike(node)) construct(analysis, node, call);
    else if (node.body && !ts.isBlock(node.body)) analysis.heap.add(frame.returned, evaluate(analysis, node.body));
    else if (!node.body || execute(analysis, node.body)) analysis.heap.add(frame.returned, [UNDEFINED]);
    // Without context sensitivity the function stays active, so its body runs only once in each pass.
    if (analysis.isContextSensitive) analysis.activeCalls.delete(callee);
    return buildResult(analysis, node, frame);
  });
}

function callTool(analysis: Analysis, tool: AbstractObject, call: Call): Values {
  const { site: node, argumentNodes, isOneOfSeveral } = call;
  const { usages, isUnconditional } = analysis;
  const time = analysis.frame.memoize(node, 'time', () => ++analysis.heap.clock);
  const input = getArgument(call, 0);
  // If the site may call another function, the input may be meant for that one, so it is not checked.
  if (!isOneOfSeveral)
    usages.toolCalls.push({ node, tool, input, argument: argumentNodes?.[0], time, isUnconditional });
  if (analysis.tracesResults && hasUntypedResult(tool)) return [getTracedResult(analysis, tool)];
  return readToolResult(analysis.heap, tool);
}

/** Returns the promise that a tool returns. */
export function readToolResult(heap: Heap, tool: AbstractObject): Values {
  return tool.type?.call ? heap.instantiate(tool.type.call.result, 'tool') : [UNKNOWN];
}

export function hasUntypedResult({ type }: AbstractObject): boolean {
  const promises = type?.call?.result.resolve() ?? [];
  return promises.some((promise) => promise.kind === 'promise' && promise.items.resolve().some(isUntypedResult));
}

/** Each analysis has its own objects for the tools, so it also has its own entries here. */
const tracedResults = new WeakMap<AbstractObject, AbstractObject>();

function getTracedResult({ heap }: Analysis, tool: AbstractObject): AbstractObject {
  return getOrCreate(tracedResults, tool, () => {
    const result = new ResultPart({ module: tool.module ?? '', tool: tool.name, steps: [] });
    return heap.append(new AbstractObject('promise'), [result]);
  });
}

function bindArguments(analysis: Analysis, node: Callable, call: Call): void {
  const { heap, frame } = analysis;
  heap.add(frame.thisValues, call.thisValues);
  heap.add(frame.argumentValues, getArgumentsFrom(call, 0));
  if (ts.isClassLike(node)) return;
  const parameters = node.parameters.filter(({ name }) => !(ts.isIdentifier(name) && name.text === 'this'));
  for (const [index, parameter] of parameters.entries()) {
    const values = parameter.dotDotDotToken
      ? [buildRestArray(analysis, parameter, call, index)]
      : getArgument(call, index);
    assign(analysis, parameter, values);
    if (ts.isParameterPropertyDeclaration(parameter, node)) {
      for (const instance of call.thisValues)
        heap.write(instance, parameter.name.text, analysis.readVariable(parameter.name));
    }
  }
}

function buildRestArray(analysis: Analysis, parameter: TS.Node, call: Call, index: number): AbstractObject {
  return analysis.heap.append(analysis.allocate(parameter, 'array'), getArgumentsFrom(call, index));
}

/** Returns the values of a call. A generator returns an iterator, and an async function returns a promise. */
function buildResult(analysis: Analysis, node: Callable, frame: Frame): Values {
  const { heap } = analysis;
  const wrapIn = (kind: ObjectKind, values: Values) => {
    const wrapper = frame.memoize(node, 'result', () => new AbstractObject(kind));
    return [heap.append(wrapper, values)];
  };
  if (!ts.isClassLike(node) && node.asteriskToken) return wrapIn('iterator', [...frame.yielded]);
  const isAsync = findModifier(node, ts.SyntaxKind.AsyncKeyword);
  return isAsync ? wrapIn('promise', heap.unwrapPromises([...frame.returned])) : [...frame.returned];
}

const isStatic = (member: TS.ClassElement) =>
  ts.isClassStaticBlockDeclaration(member) || findModifier(member, ts.SyntaxKind.StaticKeyword) !== undefined;

const findBaseClass = ({ heritageClauses }: TS.ClassLikeDeclaration) =>
  heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]?.expression;

/** Interprets a class definition, which sets its static members, and returns the class. */
export function defineClass(analysis: Analysis, node: TS.ClassLikeDeclaration): Values {
  const classObject = getClosure(node, analysis.frame);
  // Inheritance is not tracked: the base class escapes, and this class may have any static member.
  const base = findBaseClass(node);
  if (base) analysis.heap.add(classObject.rest, analysis.heap.escapeToUnknown(evaluate(analysis, base)));
  const createFrame = () => new Frame(node, analysis.frame, classObject);
  analysis.runInFrame(node, node, createFrame, (frame) => {
    analysis.heap.add(frame.thisValues, [classObject]);
    for (const member of node.members.filter(isStatic)) defineMember(analysis, classObject, member);
  });
  return [classObject];
}

function construct(analysis: Analysis, node: TS.ClassLikeDeclaration, call: Call): void {
  const { heap, frame } = analysis;
  const instance = analysis.allocate(node, 'object');
  // With inheritance, the instance may have any member. A class that has escaped may be the base of another.
  const mayUseInheritance = () => findBaseClass(node) || frame.callee?.hasEscaped;
  if (mayUseInheritance()) heap.markOpen(instance);
  heap.add(frame.thisValues, [instance]);
  heap.add(frame.returned, [instance]);
  for (const member of node.members) if (!isStatic(member)) defineMember(analysis, instance, member);
  const body = node.members.findLast(ts.isConstructorDeclaration);
  if (body) callFunction(analysis, getClosure(body, frame), { ...call, site: body, thisValues: [instance] });
  if (mayUseInheritance()) heap.escape([instance, ...frame.argumentValues]);
}
