// Runs the host's policy and aroundCall so that each fails closed.
import { isRecord } from '../../sandbox/json.js';
import { toolLabel } from '../modules/assemble.js';
import type { Completion, Invocation } from '../modules/invocation.js';
import { ModuleError } from '../modules/module-error.js';
import { ToolError } from '../modules/tool-error.js';
import type { AroundCall, Policy, ToolCall } from '../policy.js';
import type { Effect } from '../result.js';

export function denial(invocation: Invocation, reason: string, cause?: unknown): ToolError {
  const label = toolLabel(invocation.toolset.name, invocation.tool.name);
  return invocation.error('denied', `${label} was not called: ${reason}`, 'none', cause);
}

/** Throws unless the policy clearly says 'allow' or 'ask'. */
export async function consult(policy: Policy, call: ToolCall, invocation: Invocation): Promise<'allow' | 'ask'> {
  let verdict: unknown;
  try {
    verdict = await policy(call);
  } catch (error) {
    throw denial(invocation, "the host's policy failed.", error);
  }
  if (verdict === 'allow' || verdict === 'ask') return verdict;
  if (isRecord(verdict) && typeof verdict.deny === 'string') {
    throw denial(invocation, `the host's policy denied it. ${verdict.deny}`);
  }
  throw denial(
    invocation,
    "the host's policy failed.",
    new TypeError("A policy gives 'allow', 'ask' or { deny: reason }."),
  );
}

/** The tool is called at most once, and only while the hook is running. */
export async function wrap(
  aroundCall: AroundCall,
  call: ToolCall,
  invocation: Invocation,
  send: () => Promise<Completion>,
): Promise<Completion> {
  let sent: Promise<Completion> | undefined;
  let open = true;
  const next = () => {
    if (open) sent ??= send();
    const output =
      sent?.then(({ output }) => output) ?? Promise.reject(new Error('next() came after aroundCall ended.'));
    // The hook may not await it, and the failure reaches the script anyway.
    output.catch(() => {});
    return output;
  };

  let failure: { thrown: unknown } | undefined;
  try {
    await aroundCall(call, next);
  } catch (thrown) {
    failure = { thrown };
  }
  open = false;
  const completion = await sent;
  if (completion && !failure) return completion;
  throw blocked(invocation, failure?.thrown, completion?.effect);
}

function blocked(invocation: Invocation, thrown: unknown, effect: Effect | undefined): ToolError {
  const address = { module: invocation.toolset.name, tool: invocation.tool.name };
  const label = toolLabel(address.module, address.tool);
  const event = effect
    ? `${label} did run, but the host withheld its result.`
    : `The host did not let ${label} be called.`;
  if (!(thrown instanceof ModuleError)) return invocation.error('blocked', event, effect ?? 'none', thrown);
  const shown = invocation.failure(thrown).toJSON();
  return new ToolError(
    address,
    { ...shown, reason: 'blocked', message: `${event} ${shown.message}` },
    effect ?? 'none',
    thrown,
  );
}
