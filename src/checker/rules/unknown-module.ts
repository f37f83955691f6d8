// Reports `modules.name` when there is no module of that name.
import { findKeyCause } from './helpers/callers.js';
import { formatList, formatLiteral } from './helpers/format.js';
import { getModuleReadSeverity, suggestToolPath } from './helpers/module-reads.js';
import type { Rule } from './helpers/rule.js';
import { findSimilarName, suggestName } from './helpers/suggestions.js';

const messages = {
  noModule: (name: string) => `There is no module ${formatLiteral(name)}.`,
  available: (names: string[]) => (names.length > 0 ? ` The modules are ${formatList(names)}.` : ''),
};

export const unknownModule: Rule = {
  code: 'unknown_module',
  onMissingProperty(read, context) {
    const { name, owners } = read;
    const [modules] = owners;
    if (read.ownerKind !== 'modules' || !modules) return [];
    const names = context.heap.listFieldNames(modules);
    const hint = suggestToolPath(name, context) ?? suggestName(findSimilarName(name, names));
    const message = messages.noModule(name) + hint + messages.available(names);
    return [
      {
        node: read.keyNode,
        severity: getModuleReadSeverity(read, context),
        message,
        cause: findKeyCause(read, context),
      },
    ];
  },
};
