// Lists the rules. Each has its own file, named for its diagnostic code. docs/internals/checker.md says how to add one.
import { assignmentToConstant } from './assignment-to-constant.js';
import type { Rule } from './helpers/rule.js';
import { impossibleComparison } from './impossible-comparison.js';
import { invalidArgument } from './invalid-argument.js';
import { missingArgument } from './missing-argument.js';
import { missingAwait } from './missing-await.js';
import { stringInSum } from './string-in-sum.js';
import { unawaitedCallback } from './unawaited-callback.js';
import { uncheckedNull } from './unchecked-null.js';
import { unionField } from './union-field.js';
import { unknownArgument } from './unknown-argument.js';
import { unknownField } from './unknown-field.js';
import { unknownModule } from './unknown-module.js';
import { unknownName } from './unknown-name.js';
import { unknownTool } from './unknown-tool.js';
import { wrongType } from './wrong-type.js';

export const RULES: readonly Rule[] = [
  assignmentToConstant,
  impossibleComparison,
  invalidArgument,
  missingArgument,
  missingAwait,
  stringInSum,
  unawaitedCallback,
  uncheckedNull,
  unionField,
  unknownArgument,
  unknownField,
  unknownModule,
  unknownName,
  unknownTool,
  wrongType,
];
