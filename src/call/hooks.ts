// TRUSTED. Runs the host's policy and its `aroundCall` hook. Both fail closed: if either breaks, the call is refused.
import { isRecord } from '../../sandbox/json.js';
import type { CallOutput, Invocation } from '../modules/invocation.js';
import { parseOutput } from '../modules/large-json/parse.js';
import type { Call } from './call.js';
import { blockedError, deniedError } from './call-errors.js';
import type { AroundCall, Policy, ToolCall } from './policy.js';

export interface ApprovalRequest {
  /** The policy's reason, if it gave one. */
  reason: string | undefined;
  singleUse?: true | undefined;
}

/** Throws `ToolError` unless the policy clearly allows the call or asks about it. */
export async function askPolicy(
  policy: Policy,
  call: ToolCall,
  invocation: Invocation,
): Promise<'allow' | ApprovalRequest> {
  let verdict: unknown;
  try {
    verdict = await policy(call);
  } catch (error) {
    throw deniedError(invocation, "the host's policy failed.", error);
  }
  if (verdict === 'allow') return verdict;
  if (verdict === 'ask') return { reason: undefined };
  if (isRecord(verdict) && typeof verdict.deny === 'string') {
    throw deniedError(invocation, `the host's policy denied it. ${verdict.deny}`);
  }
  if (isRecord(verdict) && typeof verdict.ask === 'string' && !('deny' in verdict)) {
    return { reason: verdict.ask, singleUse: verdict.singleUse ? true : undefined };
  }
  const mistake = new TypeError("A policy must return 'allow', 'ask', { ask: reason } or { deny: reason }.");
  throw deniedError(invocation, "the host's policy failed.", mistake);
}

export interface AroundCallTarget {
  call: Call;
  /** What the hook is shown of the call. */
  toolCall: ToolCall;
  invocation: Invocation;
  toolSignal: AbortSignal;
}

/**
 * Runs the hook, whose `next` calls `send`. The tool is called at most once, and only while the hook is running.
 * If the hook throws while the tool is still at work, the tool's signal aborts. Throws `ToolError`.
 */
export async function runAroundCall(
  aroundCall: AroundCall,
  { call, toolCall, invocation, toolSignal }: AroundCallTarget,
  send: (signal: AbortSignal) => Promise<CallOutput>,
): Promise<CallOutput> {
  const controller = new AbortController();
  toolSignal.addEventListener('abort', () => controller.abort(toolSignal.reason));
  let sending: Promise<CallOutput> | undefined;
  let toolSettled = false;
  let hookRunning = true;

  function next() {
    if (hookRunning) {
      sending ??= send(controller.signal).finally(() => {
        toolSettled = true;
      });
    }
    const output = sending
      ? sending.then(({ text }) => parseOutput(text))
      : Promise.reject(new Error('next() came after aroundCall ended.'));
    // The hook need not await this promise. A failure still reaches the script, through `sending`.
    output.catch(() => {});
    return output;
  }

  let hookFailure: { thrown: unknown } | undefined;
  try {
    await aroundCall(toolCall, next);
  } catch (thrown) {
    hookFailure = { thrown };
  }
  hookRunning = false;
  if (hookFailure && sending && !toolSettled) {
    controller.abort();
    throw blockedError(invocation, hookFailure.thrown, call.effectIfInterrupted);
  }
  const result = await sending;
  if (result && !hookFailure) return result;
  throw blockedError(invocation, hookFailure?.thrown, result?.effect ?? 'none');
}
