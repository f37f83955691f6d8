// Reports `modules.shop.name` when that module has no tool of that name, and `scripts.name` likewise.
import { SCRIPTS_MODULE } from '../../../declarations/scripts-module.js';
import { isObject } from '../dataflow/values.js';
import { printDeclaration } from '../declared-types.js';
import { findKeyCause } from './helpers/callers.js';
import { formatList, formatLiteral, formatToolPath } from './helpers/format.js';
import { getModuleReadSeverity, suggestToolPath } from './helpers/module-reads.js';
import type { Rule } from './helpers/rule.js';
import { findSimilarName, suggestName } from './helpers/suggestions.js';

const messages = {
  noTool: (module: string, name: string) => `Module ${formatLiteral(module)} has no tool ${formatLiteral(name)}.`,
  available: (names: string[]) => (names.length > 0 ? ` Its tools are ${formatList(names)}.` : ''),
  noScript: (name: string) => `There is no saved script ${formatToolPath(SCRIPTS_MODULE, name)}.`,
  availableScripts: (names: string[]) => (names.length > 0 ? ` The saved scripts are ${formatList(names)}.` : ''),
};

export const unknownTool: Rule = {
  code: 'unknown_tool',
  onMissingProperty(read, context) {
    const module = read.owners.find(isObject);
    if (read.ownerKind !== 'module' || !module) return [];
    const names = context.heap.listFieldNames(module);
    const similarName = findSimilarName(read.name, names);
    const similarTool = similarName === undefined ? undefined : module.type?.fields.get(similarName);
    const hint = suggestToolPath(read.name, context) ?? suggestName(similarName);
    const message =
      module.module === SCRIPTS_MODULE
        ? messages.noScript(read.name) + hint + messages.availableScripts(names)
        : messages.noTool(module.name, read.name) + hint + messages.available(names);
    return [
      {
        node: read.keyNode,
        severity: getModuleReadSeverity(read, context),
        message,
        cause: findKeyCause(read, context),
        declaration: similarTool && printDeclaration(similarTool),
      },
    ];
  },
};
