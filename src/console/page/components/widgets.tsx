// Small parts that several pages share.
import type { ComponentChildren } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { RunStatus } from '../../api-types.js';
import { formatNumber, formatRelativeTime } from '../format.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

export const RUN_STATUSES: Record<RunStatus, { label: string; tone: Tone }> = {
  paused: { label: 'Waiting', tone: 'warn' },
  running: { label: 'Running', tone: 'busy' },
  ok: { label: 'Succeeded', tone: 'good' },
  error: { label: 'Failed', tone: 'bad' },
  interrupted: { label: 'Interrupted', tone: 'plain' },
};

export function Badge({ label, tone }: { label: string; tone: Tone }) {
  return <span class={`badge ${tone}`}>{label}</span>;
}

export function Time({ iso }: { iso: string }) {
  return (
    <time dateTime={iso} title={new Date(iso).toLocaleString()}>
      {formatRelativeTime(iso)}
    </time>
  );
}

export function Section(props: {
  title: string;
  count?: number;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{props.title}</h2>
        {props.count !== undefined && <span class="tag">{formatNumber(props.count)}</span>}
        {props.actions && <div class="actions">{props.actions}</div>}
      </header>
      {props.children}
    </section>
  );
}

const TYPING_PAUSE_MS = 250;

/** A text filter. It reports its value once typing pauses, so that each key does not cause a request. */
export function Filter(props: {
  label: string;
  hint: string;
  value?: string | undefined;
  onChange(value: string): void;
}) {
  const { label, hint, value = '' } = props;
  const [typed, setTyped] = useState<string>();
  const onChange = useRef(props.onChange);
  onChange.current = props.onChange;
  useEffect(() => {
    if (typed === undefined) return undefined;
    if (typed === value) return setTyped(undefined);
    const timer = setTimeout(() => onChange.current(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, value]);
  return (
    <label>
      {label}
      <input
        type="search"
        placeholder={hint}
        value={typed ?? value}
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

interface PagerProps {
  page: number;
  size: number;
  total: number;
  onPage(page: number): void;
}

export function Pager({ page, size, total, onPage }: PagerProps) {
  const last = Math.ceil(total / size) - 1;
  if (last < 1) return null;
  // A button that became `disabled` would lose the keyboard's focus.
  const button = (label: string, target: number) => {
    const isUseless = target === page || target < 0 || target > last;
    return (
      <button type="button" aria-disabled={isUseless} onClick={() => isUseless || onPage(target)}>
        {label}
      </button>
    );
  };
  return (
    <div class="more">
      <span role="status">
        {formatNumber(page * size + 1)}–{formatNumber(Math.min(total, (page + 1) * size))} of {formatNumber(total)}
      </span>
      <div class="actions">
        {button('First', 0)}
        {button('Previous', page - 1)}
        {button('Next', page + 1)}
        {button('Last', last)}
      </div>
    </div>
  );
}

/** Shows a long list one page at a time. */
export function Paged<Item>(props: {
  items: readonly Item[];
  size: number;
  children(page: Item[], start: number): ComponentChildren;
}) {
  const { items, size } = props;
  const [chosen, setPage] = useState(0);
  const page = Math.max(0, Math.min(chosen, Math.ceil(items.length / size) - 1));
  return (
    <>
      {props.children(items.slice(page * size, (page + 1) * size), page * size)}
      <Pager page={page} size={size} total={items.length} onPage={setPage} />
    </>
  );
}

/** Links to the first and the next page of a list that is read with cursors. */
export function CursorLinks({ newest, older }: { newest: string | undefined; older: string | undefined }) {
  if (!newest && !older) return null;
  return (
    <nav class="actions cursors" aria-label="Pages">
      {newest && (
        <a class="button" href={newest}>
          Newest
        </a>
      )}
      {older && (
        <a class="button" href={older}>
          Older
        </a>
      )}
    </nav>
  );
}

/** A row that opens. Its content is rendered, and so loaded, only while it is open. */
export function Disclosure(props: { class: string; summary: ComponentChildren; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={props.class} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.summary}</summary>
      {isOpen && <div class="details">{props.children}</div>}
    </details>
  );
}
