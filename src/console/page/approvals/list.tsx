// A list of approvals to decide. A card keeps its place once it is decided, and new cards go at the end, so that no
// button ever slides under the pointer.
import type { ComponentChildren } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { formatNumber } from '../format.js';
import { useReadOnlyReason } from '../session.js';
import { ApprovalCard } from './card.js';
import { toKey, useDecisions, type Verdict, type WaitingCall } from './decisions.js';
import { type Action, DecisionDialog, type Question } from './dialog.js';
import { GuardedButton } from './guarded-button.js';
import { isLongInput } from './input.js';

const CARDS_AT_A_TIME = 25;

interface Props {
  /** The calls that wait now. */
  waiting: readonly WaitingCall[];
  /** Whether a call may still be waiting although it is not in `waiting`, because it has moved to another page. */
  isOffPage?(item: WaitingCall): boolean;
  empty?: ComponentChildren;
}

export function ApprovalList({ waiting, isOffPage, empty }: Props) {
  const readOnlyReason = useReadOnlyReason();
  const { progress, decide } = useDecisions();
  const [limit, setLimit] = useState(CARDS_AT_A_TIME);
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [shownInputs, setShownInputs] = useState<ReadonlySet<string>>(new Set());
  const [question, setQuestion] = useState<Question>();
  /** Counts the user's actions that may move or uncover a button. */
  const [changes, setChanges] = useState(0);
  const noteChange = () => setChanges((count) => count + 1);

  /** Every call that has been in the list, in order of arrival, until it is cleared. */
  const known = useRef(new Map<string, { item: WaitingCall; isLong: boolean; hasCard?: true }>()).current;
  const waitingKeys = useMemo(() => {
    for (const item of waiting) {
      if (!known.has(toKey(item))) known.set(toKey(item), { item, isLong: isLongInput(item.approval.input) });
    }
    return new Set(waiting.map(toKey));
  }, [waiting]);

  // Only undecided calls count towards the limit, so that decided cards cannot keep a waiting call out of the list.
  let undecided = 0;
  const all = [...known].flatMap(([key, entry]) => {
    const { item, isLong } = entry;
    const phase = progress.get(key)?.phase;
    const isOpen = phase !== 'sending' && phase !== 'decided' && (waitingKeys.has(key) || isOffPage?.(item) === true);
    const isSending = phase === 'sending';
    if ((isOpen || isSending) && ++undecided <= limit) entry.hasCard = true;
    // A call that was decided elsewhere before it had a card never gets one.
    if (!isOpen && !entry.hasCard) return [];
    return { key, item, isOpen, isSending, hasCard: entry.hasCard, isInputHidden: isLong && !shownInputs.has(key) };
  });
  if (all.length === 0) return empty;
  const cards = all.filter(({ hasCard }) => hasCard);
  const selectable = cards.filter(({ isOpen, isInputHidden }) => isOpen && !isInputHidden);
  const chosen = selectable.filter(({ key }) => selected.has(key)).map(({ item }) => item);
  const finished = all.filter(({ isOpen, isSending }) => !isOpen && !isSending);
  const canSelect = !readOnlyReason && all.length > 1;
  // A card's height can change when it closes or gets an answer, which moves the buttons below it.
  const layout = `${changes} ${cards.filter(({ isOpen }) => !isOpen).map(({ key }) => key + progress.get(key)?.phase)}`;

  function send(items: WaitingCall[], verdict: Verdict): void {
    const sent = new Set(items.map(toKey));
    setSelected(new Set([...selected].filter((key) => !sent.has(key))));
    void decide(items, verdict);
  }

  function actOnOne(item: WaitingCall, action: Action): void {
    if (action === 'approve') send([item], { approved: true });
    else setQuestion({ action, items: [item], similar: countSimilar(item, waiting) });
  }

  function closeDialog(verdict?: Verdict): void {
    if (verdict && question) send(question.items, verdict);
    setQuestion(undefined);
    noteChange();
  }

  function clearFinished(): void {
    for (const { key } of finished) known.delete(key);
    noteChange();
  }

  return (
    <section class="approvals" aria-label="Approvals">
      {readOnlyReason && <p class="notice plain">{readOnlyReason}</p>}
      {all.length > 1 && (
        <div class="toolbar">
          {canSelect && (
            <>
              <label class="check">
                <input
                  type="checkbox"
                  checked={chosen.length > 0 && chosen.length === selectable.length}
                  disabled={selectable.length === 0}
                  onChange={(event) =>
                    setSelected(new Set(event.currentTarget.checked ? selectable.map(({ key }) => key) : []))
                  }
                />
                Select all shown
              </label>
              <GuardedButton
                isBlocked={chosen.length === 0}
                onPress={() => setQuestion({ action: 'approve', items: chosen })}
              >
                Approve selected…
              </GuardedButton>
              <GuardedButton
                isBlocked={chosen.length === 0}
                onPress={() => setQuestion({ action: 'deny', items: chosen })}
              >
                Deny selected…
              </GuardedButton>
            </>
          )}
          <button type="button" class="quiet" disabled={finished.length === 0} onClick={clearFinished}>
            Clear decided
          </button>
        </div>
      )}
      {cards.map(({ key, item, isOpen, isInputHidden }) => (
        <ApprovalCard
          key={key}
          {...{ item, isOpen, isInputHidden, layout }}
          progress={progress.get(key)}
          canDecide={!readOnlyReason}
          isSelected={isOpen && selected.has(key)}
          onShowInput={() => {
            setShownInputs(new Set(shownInputs).add(key));
            noteChange();
          }}
          onSelect={canSelect ? (isOn) => setSelected(toggle(selected, key, isOn)) : undefined}
          onAction={(action) => actOnOne(item, action)}
        />
      ))}
      {all.length > cards.length && (
        <div class="toolbar">
          <span class="muted">
            {formatNumber(cards.length)} of {formatNumber(all.length)} are shown.
          </span>
          <button type="button" onClick={() => setLimit(limit + CARDS_AT_A_TIME)}>
            Show more
          </button>
        </div>
      )}
      {question && <DecisionDialog question={question} onClose={closeDialog} />}
    </section>
  );
}

function toggle(keys: ReadonlySet<string>, key: string, isOn: boolean): Set<string> {
  return new Set(isOn ? [...keys, key] : [...keys].filter((each) => each !== key));
}

/** Counts the later calls of the same run that wait, and that a decision for the rest of the run could cover. */
function countSimilar(item: WaitingCall, waiting: readonly WaitingCall[]): number {
  const describe = ({ run, approval }: WaitingCall) =>
    JSON.stringify([
      run.runId,
      approval.module,
      approval.tool,
      approval.reason,
      approval.singleUse,
      approval.mayRepeat,
    ]);
  const later = waiting.slice(waiting.findIndex((other) => toKey(other) === toKey(item)) + 1);
  return later.filter((other) => describe(other) === describe(item)).length;
}
