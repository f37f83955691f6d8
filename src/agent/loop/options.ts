// Checks the options that the agents of all providers share, before any request is sent.
import { isRecord } from '../../../sandbox/json.js';
import { checkDecisions } from '../../core/decisions.js';
import { type Check, checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { TOOLBOX_OPTION_CHECKS, Toolbox } from '../toolbox.js';
import { checkDirectTools } from './direct-tools.js';
import { requestsSearch } from './hosted-search.js';
import { isRecordList } from './json.js';
import type { LoopOptions } from './types.js';

type AnyLoopOptions = LoopOptions<unknown, unknown>;

/** Each adapter adds the checks for its `client`, its `request` and its other options. */
export const LOOP_OPTION_CHECKS: OptionChecks<AnyLoopOptions & { requestOptions: unknown }> = {
  model: is.required(is.matching((value) => typeof value === 'string' && value !== '', "a model's name")),
  // The toolbox checks the executor.
  executor: is.anything,
  // These three depend on each other, so `checkAgentOptions` checks them together.
  input: is.anything,
  paused: is.anything,
  decisions: is.anything,
  instructions: is.string,
  // The schema is checked when it is converted for the API.
  output: is.anything,
  directTools: checkDirectTools,
  maxTurns: is.wholeNumber(),
  stallMs: is.wholeNumber(),
  signal: is.matching((value) => value instanceof AbortSignal, 'an AbortSignal'),
  requestOptions: forbidFields(['signal', 'body', 'stream']),
  ...TOOLBOX_OPTION_CHECKS,
};

/** `itemsName` is what the API calls the entries of an `input`. The loop checks the contents of `paused`. */
export function checkAgentOptions(options: AnyLoopOptions, checks: Record<string, Check>, itemsName: string): void {
  checkOptions('The options argument of an agent', options, checks);
  const { input, paused, decisions, session } = options;
  if (paused !== undefined) {
    if (input !== undefined || session !== undefined) {
      throw new TypeError('paused holds the conversation and the session, so pass neither input nor session with it.');
    }
    checkDecisions(decisions);
  } else if (decisions !== undefined) {
    throw new TypeError('decisions need the `paused` of the result that asked for them. Pass both, and no input.');
  } else if (typeof input !== 'string' && !isRecordList(input)) {
    throw new TypeError(`input must be a string or an array of ${itemsName}.`);
  }
}

/**
 * Builds the check for an object that is passed on to the client. It may have any field except the reserved ones.
 * `optionNames` gives the option that replaces a field, where their names differ.
 */
export function forbidFields(reserved: readonly string[], optionNames: Record<string, string> = {}): Check {
  return (fields, label) => {
    if (fields === undefined) return;
    if (!isRecord(fields)) throw new TypeError(`${label} must be an object.`);
    const field = reserved.find((name) => fields[name] !== undefined);
    if (field === undefined) return;
    const option = optionNames[field] ?? field;
    const remedy = Object.hasOwn(LOOP_OPTION_CHECKS, option)
      ? `Pass ${option} beside ${label}.`
      : 'The agent makes its own requests, from `input`.';
    throw new TypeError(`${label}.${field} cannot be set. ${remedy}`);
  };
}

/** Creates an agent's toolbox, with the session of its options or of its paused agent. */
export function createLoopToolbox(options: AnyLoopOptions, settings: { limitImageSizes: boolean }): Toolbox {
  const session = options.session ?? options.paused?.session;
  const toolbox = new Toolbox(options.executor, { ...options, session }, settings);
  if (requestsSearch(options)) toolbox.conversation.addUnknownSource();
  return toolbox;
}
