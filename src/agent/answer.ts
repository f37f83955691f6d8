// Defines what a toolbox returns for one tool call.
import type { RunResult } from '../core/result.js';
import { type Source, UNKNOWN_SOURCE } from '../core/sources.js';
import { buildResult, createRunSummary } from '../journal/run-state.js';
import { randomId } from '../util/hash.js';
import { createTextReply, type Reply } from './format-result.js';

export interface Answer {
  reply: Reply;
  /** The run's result. It is absent when no script was run. */
  run?: RunResult;
  /**
   * Whether this answer is to be replaced by that of a resume: the run paused, an outage interrupted it, or a resume did
   * not go through. It is false for a run that waits in the background.
   */
  waiting: boolean;
}

/** Builds the answer to a call for which no script was run. */
export const createRefusal = (reason: string): Answer => ({ reply: createTextReply(reason, true), waiting: false });

/** Describes a script that was not run as a failed run. No store has it. */
export function createRefusedRun(code: string, message: string, seen: Source[] = [UNKNOWN_SOURCE]): RunResult {
  const error = { kind: 'refused', code: 'not_run', message } as const;
  return { ...buildResult(createRunSummary(randomId(), code), { status: 'error', error }), seen };
}

/** Puts what the model must be told about earlier scripts before the answer's own text. */
export function prependNotices(answer: Answer, ...notices: (string | undefined)[]): Answer {
  const text = [...notices, answer.reply.text].filter(Boolean).join('\n\n---\n\n');
  return { ...answer, reply: { ...answer.reply, text } };
}
