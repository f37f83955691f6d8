// A toolbox discards a run whose question the client never answered. On a team's gateway, a user could then erase the
// record of a script's writes by leaving a question open. So the run is denied and stopped instead, and stays on record.
import { requestDecisions } from '../agent/decide.js';
import type { Executor } from '../executor.js';

export function denyInsteadOfDiscarding(executor: Executor): Executor {
  return {
    ...executor,
    async discard(runId) {
      const run = await executor.inspect(runId);
      // A run with no question was interrupted, and resuming it would make its remaining writes.
      if (run?.status !== 'paused' || run.approvals.length === 0) return executor.discard(runId);
      // With an aborted signal, these options deny every call and then stop the script.
      const options = await requestDecisions(() => ({}), run.approvals, { signal: AbortSignal.abort() });
      await executor.resume(runId, options);
      // If the run could not be resumed, it must still not be approved beside the script that replaces it.
      return (await executor.inspect(runId))?.status === 'paused' ? executor.discard(runId) : true;
    },
  };
}
