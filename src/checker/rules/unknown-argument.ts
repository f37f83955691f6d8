// Reports a field of a tool's input that the tool does not declare.
import type { Path } from '../../../sandbox/json.js';
import { resolveField } from '../declared-types.js';
import { formatInputPath } from './helpers/format.js';
import type { Rule } from './helpers/rule.js';
import { findSimilarName, suggestName } from './helpers/suggestions.js';

const messages = {
  undeclared: (tool: string, path: Path) => `The input of ${tool} has no field ${formatInputPath(path)}.`,
  nested: (path: Path) => ` Did you mean ${formatInputPath(path)}?`,
};

export const unknownArgument: Rule = {
  code: 'unknown_argument',
  onInputMismatch(mismatch) {
    if (mismatch.kind !== 'unknown-field') return [];
    const { tool, path, name, objectType, givenNames } = mismatch;
    const declaredNames = [...objectType.fields.keys()];
    const unusedNames = declaredNames.filter((other) => !givenNames.includes(other));
    // The field may belong one level down, as `status` does in `{ changes: { status } }`.
    const parent = declaredNames.find((other) =>
      resolveField(objectType, other).some((type) => resolveField(type, name).length > 0),
    );
    const hint =
      parent === undefined ? suggestName(findSimilarName(name, unusedNames)) : messages.nested([...path, parent, name]);
    return [{ ...mismatch.report, message: messages.undeclared(tool, [...path, name]) + hint }];
  },
};
