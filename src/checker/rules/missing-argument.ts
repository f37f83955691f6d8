// Reports a required field of a tool's input that is absent or always undefined.
import type { Path } from '../../../sandbox/json.js';
import { formatInputPath } from './helpers/format.js';
import type { Rule } from './helpers/rule.js';

const messages = {
  required: (tool: string, path: Path) => `The input of ${tool} needs the field ${formatInputPath(path)}.`,
};

export const missingArgument: Rule = {
  code: 'missing_argument',
  onInputMismatch(mismatch) {
    if (mismatch.kind !== 'missing-field') return [];
    return [{ ...mismatch.report, message: messages.required(mismatch.tool, [...mismatch.path, mismatch.name]) }];
  },
};
