// Reports a promise that the script uses as if it were its result: by reading from it, sending it, or operating on it.
import { ts } from '../toolchain.js';
import { describeRequirement } from './events/input-mismatches.js';
import { findOwnerCause } from './helpers/callers.js';
import { describeTypes, formatLiteral, quoteCode } from './helpers/format.js';
import type { Rule } from './helpers/rule.js';
import { getFieldReadSeverity } from './unknown-field.js';

const messages = {
  property: (owner: string, name: string) =>
    `${owner} is a Promise, which has no ${formatLiteral(name)}. Await it first; for a list, await Promise.all(list).`,
  input: (requirement: string) => `${requirement}, not a Promise. Await it first.`,
  operand: (code: string) => `${code} is a Promise. Await it first.`,
  arrayOperand: (code: string) => `${code} holds Promises. Await Promise.all of them first.`,
  callback: 'This callback gives a Promise, which always counts as true. Await the answers first, with Promise.all.',
};

export const missingAwait: Rule = {
  code: 'missing_await',

  onMissingProperty(read, context) {
    const severity = read.ownerKind === 'promise' && getFieldReadSeverity(read, context);
    if (!severity) return [];
    const owner = read.ownerNode ? quoteCode(read.ownerNode) : 'The value';
    return [
      { node: read.keyNode, severity, message: messages.property(owner, read.name), cause: findOwnerCause(read) },
    ];
  },

  onInputMismatch(mismatch) {
    if (mismatch.kind !== 'wrong-kind' || mismatch.value.kind !== 'promise') return [];
    const requirement = describeRequirement(mismatch, describeTypes(mismatch.typeRef.resolve()));
    return [{ ...mismatch.report, message: messages.input(requirement) }];
  },

  onInvalidOperand({ node, value, values, needsAwait, severity }) {
    if (!needsAwait) return [];
    if (ts.isFunctionLike(node)) return [{ node, severity, message: messages.callback }];
    const buildMessage = value.kind === 'promise' ? messages.operand : messages.arrayOperand;
    return [{ node, severity, message: buildMessage(quoteCode(node)), cause: { nodes: [node], values } }];
  },
};
