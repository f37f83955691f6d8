// Reports a variable or global that does not exist. It is always an error, because using the name would throw.
import { didYouMean } from '../../util/suggest.js';
import { listDeclaredNames } from '../ast.js';
import { USE_MODULES_HINT } from '../precheck.js';
import type { RuleContext } from './helpers/context.js';
import { suggestToolPath } from './helpers/module-reads.js';
import { collectReports, type Rule } from './helpers/rule.js';

const messages = {
  notDefined: (name: string) => `'${name}' is not defined.`,
  outOfScope: ' It is declared, but not in this scope.',
};

/** What to use instead of the globals of other runtimes that models often try. */
const GLOBAL_HINTS = new Map([
  ['Buffer', ' For base64 use btoa and atob, and for bytes TextEncoder and TextDecoder.'],
  ['setInterval', ' Use a loop that awaits new Promise((resolve) => setTimeout(resolve, ms)).'],
  ['performance', ' Use Date.now().'],
  ...['process', 'window', 'document', 'Deno', 'module', 'tools'].map(
    (name) => [name, ` A script has the standard library and no host. ${USE_MODULES_HINT}`] as const,
  ),
]);

export const unknownName: Rule = {
  code: 'unknown_name',
  onScript(context) {
    return collectReports(context.usages.unknownNames, (node) => ({
      node,
      severity: 'error',
      message: messages.notDefined(node.text) + buildHint(node.text, context),
    }));
  },
};

function buildHint(name: string, context: RuleContext): string {
  const declaredNames = listDeclaredNames(context.file);
  if (declaredNames.includes(name)) return messages.outOfScope;
  const otherNames = [...declaredNames, ...context.analysis.listGlobalNames()].filter((other) => other !== name);
  return suggestToolPath(name, context) ?? GLOBAL_HINTS.get(name) ?? didYouMean(name, otherNames);
}
