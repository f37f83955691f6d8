// One call that waits for a decision, or that did.
import { useEffect, useRef } from 'preact/hooks';
import { formatRunFragment } from '../../links.js';
import { Text, User } from '../components/text.js';
import { Badge, Time } from '../components/widgets.js';
import { formatToolName } from '../format.js';
import type { Progress, WaitingCall } from './decisions.js';
import type { Action } from './dialog.js';
import { GuardedButton } from './guarded-button.js';
import { ApprovalInput } from './input.js';

interface Props {
  item: WaitingCall;
  progress: Progress | undefined;
  /** Whether it still needs a decision. */
  isOpen: boolean;
  isInputHidden: boolean;
  isSelected: boolean;
  canDecide: boolean;
  layout: string;
  onShowInput(): void;
  /** It is absent if there is nothing to select it with. */
  onSelect: ((isSelected: boolean) => void) | undefined;
  onAction(action: Action): void;
}

export function ApprovalCard(props: Props) {
  const { item, progress, isOpen, isInputHidden, layout, onAction, onSelect } = props;
  const { run, approval } = item;
  const status = useRef<HTMLDivElement>(null);
  const wasActedOn = useRef(false);
  useEffect(() => {
    // The button that had the focus is gone. The focus stays on this card, where another Enter does nothing.
    if (progress?.phase === 'sending' && wasActedOn.current) status.current?.focus({ preventScroll: true });
  }, [progress?.phase]);
  const act = (action: Action) => () => {
    wasActedOn.current = true;
    onAction(action);
  };

  return (
    <article class={`card approval ${isOpen ? 'open' : ''}`}>
      <header>
        {onSelect && (
          <input
            type="checkbox"
            aria-label={`Select call ${approval.callId} of run ${run.runId.slice(0, 8)}`}
            checked={props.isSelected}
            disabled={!isOpen || isInputHidden}
            onChange={(event) => onSelect(event.currentTarget.checked)}
          />
        )}
        <h2 class="mono">
          <Text>{formatToolName(approval)}</Text>
        </h2>
        <p class="muted origin">
          {run.expiresAt ? (
            <>
              <User scope={run.scope} /> ·{' '}
              <a href={formatRunFragment(run)}>
                run <Text>{run.runId.slice(0, 8)}</Text>
              </a>{' '}
              · expires <Time iso={run.expiresAt} />
            </>
          ) : (
            `call ${approval.callId}`
          )}
        </p>
      </header>
      <div class="body">
        <p class="lines reason">
          <span class="muted">Reason </span>
          {approval.reason ? <Text>{approval.reason}</Text> : 'The policy asks before this tool is called.'}
        </p>
        {approval.mayRepeat && (
          <p class="notice warn">An earlier attempt may have made this same write. Approving it may make it twice.</p>
        )}
        <ApprovalInput input={approval.input} isHidden={isInputHidden} onShow={props.onShowInput} />
      </div>
      {(props.canDecide || !isOpen) && (
        <footer>
          {isOpen && (
            <div class="actions">
              <GuardedButton class="primary" layout={layout} isBlocked={isInputHidden} onPress={act('approve')}>
                Approve
              </GuardedButton>
              <GuardedButton class="danger" layout={layout} onPress={act('deny')}>
                Deny…
              </GuardedButton>
              {!approval.singleUse && !approval.mayRepeat && (
                <GuardedButton class="quiet" layout={layout} isBlocked={isInputHidden} onPress={act('approve-run')}>
                  Rest of run…
                </GuardedButton>
              )}
            </div>
          )}
          <div class="outcome" role="status" tabIndex={-1} ref={status}>
            <Outcome progress={progress} isOpen={isOpen} />
          </div>
        </footer>
      )}
    </article>
  );
}

const CALL_OUTCOMES = { ok: 'The call was made.', failed: 'The call failed: ', pending: 'The call has not finished.' };

function Outcome({ progress, isOpen }: Pick<Props, 'progress' | 'isOpen'>) {
  if (progress?.phase === 'sending') return <Badge tone="busy" label={progress.approved ? 'Approving' : 'Denying'} />;
  if (progress?.phase === 'decided') {
    const { approved, call } = progress;
    const detail = approved
      ? `${CALL_OUTCOMES[call?.outcome ?? 'pending']}${call?.message ?? ''}`
      : 'The call was not made.';
    const earlier = call?.earlierDecision;
    return (
      <>
        <Badge tone={approved ? 'good' : 'bad'} label={approved ? 'Approved' : 'Denied'} />
        <span class={approved && call?.outcome === 'failed' ? 'text-bad' : 'muted'}>
          <Text>{earlier ? `${earlier.by ?? 'Somebody else'} decided first. ${detail}` : detail}</Text>
        </span>
      </>
    );
  }
  return (
    <>
      {!isOpen && <Badge tone="plain" label="No longer waiting" />}
      {progress && (
        <span class="text-bad">
          <Text>{progress.message}</Text>
        </span>
      )}
    </>
  );
}
