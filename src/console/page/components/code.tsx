// Blocks of code and JSON.
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatNumber } from '../format.js';
import { renderToken, splitTokens } from './highlight.js';

/** A browser takes seconds to lay out megabytes of text, so more than this is shown only on request. */
export const MAX_CHARS_AT_ONCE = 100_000;

export const formatJson = (value: unknown) => JSON.stringify(value, null, 2);

/** Shows all of the text. Long lines wrap, so nothing can hide off to the side. */
export function Code({ text, plain = false }: { text: string; plain?: boolean }) {
  const content = useMemo(() => (plain ? [{ text }] : splitTokens(text)).map(renderToken), [text, plain]);
  return <pre class="code">{content}</pre>;
}

export function ScrollBox({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y: A keyboard can scroll only a box that takes the focus, and this is no group of fields.
    <div class="scroll" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

/** Shows text of any length in a box that scrolls. If it leaves any out, it says so. */
export function ScrollingCode({ text, label, plain = false }: { text: string; label: string; plain?: boolean }) {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > MAX_CHARS_AT_ONCE;
  return (
    <>
      <ScrollBox label={label}>
        <Code text={isCut ? text.slice(0, MAX_CHARS_AT_ONCE) : text} plain={plain} />
      </ScrollBox>
      {isCut && (
        <p class="more">
          These are the first {formatNumber(MAX_CHARS_AT_ONCE)} of {formatNumber(text.length)} characters.
          <button type="button" onClick={() => setWhole(true)}>
            Show all
          </button>
        </p>
      )}
    </>
  );
}

export function JsonValue({ value, label }: { value: unknown; label: string }) {
  return <ScrollingCode text={useMemo(() => formatJson(value), [value])} label={label} />;
}
