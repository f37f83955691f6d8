// Ends a stored run that nobody is going to resume.
import { RunFailure, refused } from '../core/errors.js';
import { isTooLargeToStore } from '../journal/checkpointer.js';
import { type RunRepository, TAKEN_OVER } from '../journal/run-repository.js';
import { type EndedRun, summarize } from '../journal/run-state.js';

const ABANDONED = refused(
  'abandoned',
  'The run was given up, because a later script of its conversation took its place.',
);

/**
 * Makes sure that a run cannot go on. A run that is kept as history stays, so that an audit still finds its writes.
 * Any other is removed. Throws `RunFailure` if the store fails.
 */
export async function abandonRun(repository: RunRepository): Promise<void> {
  while ((await repository.peek())?.header?.keepMs !== undefined) {
    const saved = await repository.load();
    if (saved?.status !== 'paused' && saved?.status !== 'running') return;
    const { state } = saved;
    const outcome = { status: 'error', error: ABANDONED } as const;
    const ended: EndedRun = {
      status: 'ended',
      outcome,
      summary: summarize(state),
      retry: state.retry,
      state,
      wasResumable: true,
    };
    try {
      return await repository.save(() => ended, state.limits);
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error;
      if (isTooLargeToStore(error.error)) break;
      // Another host has saved the run meanwhile, so it is loaded again.
      if (error.error !== TAKEN_OVER) throw error;
    }
  }
  await repository.discard();
}
