// Confirms a denial, a batch, or an approval for the rest of a run.
import { useId, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { MAX_REASON_CHARS } from '../../api-types.js';
import { formatJson } from '../components/code.js';
import { Text } from '../components/text.js';
import { formatCount, formatNumber, formatToolName } from '../format.js';
import type { Verdict, WaitingCall } from './decisions.js';
import { GuardedButton } from './guarded-button.js';
import { findWarning } from './input.js';

export type Action = 'approve' | 'deny' | 'approve-run';

/** The items are fixed when the dialog opens, so that one which arrives later is not decided unseen. */
export interface Question {
  action: Action;
  items: WaitingCall[];
  /** For 'approve-run': how many later calls that it could cover are waiting already. */
  similar?: number;
}

const DEFAULT_MAX_CALLS = 10;

export function DecisionDialog({ question, onClose }: { question: Question; onClose(verdict?: Verdict): void }) {
  const { action, items, similar = 0 } = question;
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const titleId = useId();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const approved = action !== 'deny';
  const verb = approved ? 'Approve' : 'Deny';
  const title =
    action === 'approve-run' ? 'Approve the rest of the run' : `${verb} ${formatCount(items.length, 'call')}`;
  const repeats = items.filter(({ approval }) => approval.mayRepeat).length;
  // A batch can be approved without scrolling to each card, so its dialog repeats their warnings.
  const misleading = useMemo(
    () => items.filter(({ approval }) => findWarning(formatJson(approval.input))).length,
    [items],
  );
  const countsByTool = new Map<string, number>();
  for (const { approval } of items) {
    countsByTool.set(formatToolName(approval), (countsByTool.get(formatToolName(approval)) ?? 0) + 1);
  }

  function confirm(): void {
    if (!form.current?.reportValidity()) return;
    const fields = new FormData(form.current);
    const reason = String(fields.get('reason')).trim() || undefined;
    const forRun = action === 'approve-run' ? { maxCalls: Number(fields.get('maxCalls')) } : undefined;
    dialog.current?.close();
    onClose({ approved, reason, forRun });
  }

  return (
    <dialog class="card" aria-labelledby={titleId} ref={dialog} onClose={() => onClose()}>
      <form ref={form} onSubmit={(event) => event.preventDefault()}>
        <h2 id={titleId}>{title}?</h2>
        <ul class="chips">
          {[...countsByTool].map(([tool, count]) => (
            <li class="chip">
              <Text>{tool}</Text>
              {count > 1 && ` × ${formatNumber(count)}`}
            </li>
          ))}
        </ul>
        {approved && repeats > 0 && (
          <p class="notice warn">{formatCount(repeats, 'call')} may repeat an earlier write.</p>
        )}
        {approved && misleading > 0 && (
          <p class="notice warn">
            {formatCount(misleading, 'input')} {misleading === 1 ? 'has' : 'have'} invisible characters, or a word that
            mixes alphabets.
          </p>
        )}
        {action === 'approve-run' && (
          <>
            <p>
              This approves the call, and later calls of the same tool in this run that the policy asks about for the
              same reason. <strong>Nobody will check their inputs.</strong>
              {similar > 0 && ` ${formatCount(similar, 'such call')} ${similar === 1 ? 'is' : 'are'} waiting already.`}
            </p>
            <label>
              Limit on later calls
              <input
                name="maxCalls"
                type="number"
                required
                min={1}
                max={1_000_000}
                defaultValue={similar || DEFAULT_MAX_CALLS}
              />
            </label>
          </>
        )}
        <label>
          {approved ? 'Note for the record (optional)' : 'Reason, which the script is told (optional)'}
          <input name="reason" type="text" maxLength={MAX_REASON_CHARS} autocomplete="off" />
        </label>
        <div class="actions">
          <button type="button" onClick={(event) => event.detail <= 1 && dialog.current?.close()}>
            Cancel
          </button>
          <GuardedButton class={approved ? 'primary' : 'primary danger'} onPress={confirm}>
            {title}
          </GuardedButton>
        </div>
      </form>
    </dialog>
  );
}
