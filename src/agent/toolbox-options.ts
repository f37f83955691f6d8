// The options that every toolbox, adapter and agent loop takes, with their checks.
import { checkSources, type Source } from '../core/sources.js';
import type { PausedRun } from '../executor.js';
import { is, type OptionChecks } from '../util/check-options.js';
import type { AttachedFile } from './attached-files.js';
import { isSession, type Session } from './session.js';

export interface ToolboxOptions {
  /** The session that an earlier request of the same conversation ended with. */
  session?: Session | undefined;
  /** The most characters that the model reads of one run. Default 20,000. */
  maxResultChars?: number | undefined;
  /**
   * What happens to a script that waits for approval when the conversation goes on. With 'discard', the default, the
   * next request's first script discards it. With 'keep' it waits in the background, and the model is told its outcome.
   */
  whileWaiting?: 'discard' | 'keep' | undefined;
  /** Called when a script is left waiting for an approval that is new, so that you can notify whoever decides. */
  onApproval?: ((run: Omit<PausedRun, 'scope'>) => unknown) | undefined;
  /** Called with each file that a successful script attached for the user, when the model is told of it. It is awaited. */
  onFile?: ((file: AttachedFile) => unknown) | undefined;
  /** Adds sources that the model has read outside Glovebox, such as `[UNKNOWN_SOURCE]` for a pasted document. */
  seen?: readonly Source[] | undefined;
  /** What the user typed in this conversation, for `guardDataFlow`. It must hold nothing that anyone else wrote. */
  userText?: string | undefined;
}

/** With a lower limit, the sections of a reply that are never truncated would leave no room for the others. */
const MIN_RESULT_CHARS = 2000;

export const TOOLBOX_OPTION_CHECKS: OptionChecks<ToolboxOptions> = {
  session: is.matching(isSession, '{ state }, or a session that Glovebox returned'),
  maxResultChars: is.wholeNumber(MIN_RESULT_CHARS),
  whileWaiting: is.matching((value) => value === 'discard' || value === 'keep', "'discard' or 'keep'"),
  onApproval: is.function,
  onFile: is.function,
  seen: checkSources,
  userText: is.string,
};

/** Returns those of an adapter's options that a toolbox takes. */
export const pickToolboxOptions = (options: ToolboxOptions): ToolboxOptions =>
  Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(TOOLBOX_OPTION_CHECKS, name)));
