// Decides how serious it is to read a module or a tool that does not exist.
import type { MissingProperty } from '../events/missing-properties.js';
import type { RuleContext } from './context.js';
import { formatToolPath } from './format.js';
import { errorIf, type Severity } from './rule.js';
import { findTargetVariable, isTreatedAsOptional } from './use-patterns.js';

/** The read is an error, unless the script tests for the name, casts to `any`, or may never make this read. */
export function getModuleReadSeverity(read: MissingProperty, context: RuleContext): Severity {
  const variable = findTargetVariable(read.node);
  const isTested = [read.node, ...(variable ? context.findReferences(variable) : [])].some(isTreatedAsOptional);
  // Code reads `then` to find out whether a value is a promise.
  const isDeliberate = isTested || context.isCastToAny(read.ownerNode) || read.name === 'then';
  return errorIf((read.isAlwaysMissing || read.isUnconditional) && !isDeliberate);
}

/** Suggests the full path of a tool called `name`, if any module has one. */
export function suggestToolPath(name: string, context: RuleContext): string | undefined {
  const module = context.findModuleWithTool(name);
  return module === undefined ? undefined : ` Did you mean ${formatToolPath(module, name)}?`;
}
