// TRUSTED. Makes one policy of several.
import { isRecord } from '../../sandbox/json.js';
import type { Policy } from './policy.js';

/**
 * Builds a policy that returns the strictest verdict of these: a denial, then a question, then 'allow'.
 * A question has the reasons of all that ask. A verdict that is not valid is passed on, and so denies.
 */
export function combinePolicies<Locals = unknown>(policies: readonly Policy<Locals>[]): Policy<Locals> {
  if (!Array.isArray(policies) || !Array.from(policies).every((policy) => typeof policy === 'function')) {
    throw new TypeError('combinePolicies takes an array of policies.');
  }
  return async (call) => {
    let asks = false;
    let singleUse = false;
    const reasons = new Set<string>();
    for (const policy of policies) {
      const verdict = await policy(call);
      if (verdict === 'allow') continue;
      asks = true;
      if (verdict === 'ask') continue;
      if (!isRecord(verdict) || 'deny' in verdict || typeof verdict.ask !== 'string') return verdict;
      reasons.add(verdict.ask);
      singleUse ||= Boolean(verdict.singleUse);
    }
    if (reasons.size === 0) return asks ? 'ask' : 'allow';
    return { ask: [...reasons].join('\n'), ...(singleUse && { singleUse }) };
  };
}
