// The few facts about a run that a list shows and filters by. They are in its header, so a list need not load the run.
import type { SavedRun } from './run-state.js';

/** This is stored, so its keys cannot change. */
export interface RunOverview {
  /** Each tool that the script called, as `module.tool`, in the order of first use. */
  tools: string[];
  calls: number;
  errorCode?: string | undefined;
}

export function buildOverview(run: SavedRun): RunOverview {
  const { calls } = run.status === 'ended' ? run.summary : run.state;
  const tools = [...new Set(calls.map(({ module, tool }) => `${module}.${tool}`))];
  const errorCode = run.status === 'ended' && run.outcome.status === 'error' ? run.outcome.error.code : undefined;
  return { tools, calls: calls.length, errorCode };
}
