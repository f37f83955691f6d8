// The errors with which Glovebox itself, and not the tool, fails a call. The script and the model read these messages.
import type { Limits } from '../core/limits.js';
import type { Effect } from '../core/result.js';
import { formatToolName } from '../modules/build-toolset.js';
import type { Invocation } from '../modules/invocation.js';
import { ModuleError } from '../modules/module-error.js';
import { type ToolAddress, ToolError } from '../modules/tool-error.js';
import type { Call } from './call.js';

const formatInvokedTool = ({ toolset, tool }: Invocation) => formatToolName(toolset.name, tool.name);

/** The policy or a person refused the call. */
export function deniedError(invocation: Invocation, reason: string, cause?: unknown): ToolError {
  return invocation.createError('denied', `${formatInvokedTool(invocation)} was not called: ${reason}`, 'none', cause);
}

export function unknownEffectError(invocation: Invocation): ToolError {
  const message =
    `${formatInvokedTool(invocation)} was not called: an earlier attempt made the same ` +
    'call, and nobody knows whether it took effect. Find out with a read, or ask the user. ' +
    'To make it again on purpose, pass { repeat: true } as its second argument.';
  return invocation.createError('unknown_effect', message, 'unknown');
}

export function staleResultError(invocation: Invocation): ToolError {
  const message =
    `${formatInvokedTool(invocation)} was not called. An earlier attempt made the same call, but this module may have ` +
    'changed since, and its server does not say whether the tool writes. Give it a second argument: { repeat: true } ' +
    'to call it again, as for a read, or { repeat: false } to get the earlier result, as for a write.';
  return invocation.createError('stale_result', message, 'none');
}

export function droppedOutputError(address: ToolAddress): ToolError {
  const message = 'An earlier attempt made this call, and its result was too large to keep. Go on without it.';
  return new ToolError(address, { reason: 'result_too_large', message }, 'done');
}

export function resultTooLargeError(
  address: ToolAddress,
  bytes: number,
  { maxToolResultBytes }: Readonly<Limits>,
  effect: Effect,
): ToolError {
  const message =
    `${formatToolName(address.module, address.tool)} did run, but its result of ${bytes} bytes is too large ` +
    `(limits.maxToolResultBytes is ${maxToolResultBytes}). Ask it for less.`;
  return new ToolError(address, { reason: 'result_too_large', message }, effect);
}

/** `event` says what interrupted the call, such as 'the run ended'. */
export function interruptedError({ state, effectIfInterrupted }: Call, event: string, cause?: unknown): ToolError {
  const name = formatToolName(state.module, state.tool);
  const message =
    effectIfInterrupted === 'none'
      ? `${name} was not called, because ${event} first.`
      : `${name} was in flight when ${event}, so nobody knows whether it took effect.`;
  return new ToolError(state, { reason: 'interrupted', message }, effectIfInterrupted, cause);
}

/** Only a trusted read is given up, so it is known to have had no effect. */
export function abandonedReadError(call: ToolAddress): ToolError {
  const message = `${formatToolName(call.module, call.tool)} was given up, because it lost a race and the script returned.`;
  return new ToolError(call, { reason: 'interrupted', message }, 'none');
}

const BLOCKED_MESSAGES: Record<Effect, string> = {
  none: 'was stopped by the host.',
  unknown: 'was cut off by the host, and may have taken effect.',
  done: 'did run, but the host withheld its result.',
};

/** `aroundCall` threw `thrown`, or did not call `next`. The script sees its message only if it is a `ModuleError`. */
export function blockedError(invocation: Invocation, thrown: unknown, effect: Effect): ToolError {
  const summary = `${formatInvokedTool(invocation)} ${BLOCKED_MESSAGES[effect]}`;
  if (!(thrown instanceof ModuleError)) return invocation.createError('blocked', summary, effect, thrown);
  const shown = invocation.toToolError(thrown);
  const message = `${summary} ${shown.message}`;
  return new ToolError(shown, { ...shown.toJSON(), reason: 'blocked', message }, effect, thrown);
}
