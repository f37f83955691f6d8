// Untrusted (guest). Reports to the host what a script threw.
import { MAX_FIELD_LENGTH } from '../protocol.js';
import { reportFinal } from './bridge.js';
import { formatValue } from './format-value.js';

const callIds = new WeakMap<object, number>();
/** For an error that left a saved script, its name, and the stack from which it was called. */
const savedScriptErrors = new WeakMap<object, { name: string; callSite: Error }>();

/** The last unknown name that this step looked up in `modules`. It is the likely cause of a TypeError that follows. */
export const failedLookup = { module: '', tool: '' };

/** Records which call an error came from, so that the host can tell if the script lets it end the run. */
export function markAsCallError(error: Error, id: number): void {
  callIds.set(error, id);
}

/** Records which saved script an error came from. The innermost one names it, and the outermost gives its position. */
export function markAsSavedScriptError(error: unknown, name: string, callSite: Error): void {
  if (error instanceof Error)
    savedScriptErrors.set(error, { name: savedScriptErrors.get(error)?.name ?? name, callSite });
}

/** Shortens text to the length that the protocol allows in a report's field. */
export function truncateField(text: string): string {
  return text.length > MAX_FIELD_LENGTH ? `${text.slice(0, MAX_FIELD_LENGTH - 1)}…` : text;
}

/** Ends the run with a thrown value. `awaited` is false if it is a rejection that the script never handled. */
export function reportThrown(thrown: unknown, awaited = true): void {
  let details = {
    message: 'The script threw a value that cannot be read.',
    stack: '',
    callId: 0,
    module: '',
    tool: '',
  };
  try {
    const isError = thrown instanceof Error;
    const isTypeError = thrown instanceof TypeError;
    const saved = isError ? savedScriptErrors.get(thrown) : undefined;
    const message = isError ? `${thrown.name}: ${thrown.message}` : `The script threw ${formatValue(thrown)}`;
    details = {
      message: truncateField(saved ? `scripts['${saved.name}'] failed: ${message}` : message),
      // A stack starts with the message, which may be long, so its end is kept for the frames.
      stack: isError ? `${(saved?.callSite ?? thrown).stack}`.slice(-MAX_FIELD_LENGTH) : '',
      callId: (isError && callIds.get(thrown)) || 0,
      module: isTypeError ? truncateField(failedLookup.module) : '',
      tool: isTypeError ? truncateField(failedLookup.tool) : '',
    };
  } catch {
    // A getter on the thrown value threw, so the default details are reported.
  }
  reportFinal({ type: 'threw', ...details, awaited });
}
