// The input that is to be approved. All of it is shown, with no box to scroll in, or else none of it.
import { useMemo, useState } from 'preact/hooks';
import type { Json } from '../../../../sandbox/json.js';
import { Code, formatJson, MAX_CHARS_AT_ONCE } from '../components/code.js';
import { hasInvisible, toEscapes } from '../components/text.js';
import { formatNumber } from '../format.js';

const NOT_ASCII = /[^\0-\x7f]{1,1000}/g;
/** A Latin letter next to a Cyrillic or Greek one, which may look the same as another Latin letter. */
const MIXED_ALPHABETS = /[a-z][\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}][a-z]/iu;

/** An input this long is shown only on request, and cannot be approved until then. */
export const isLongInput = (input: Json) => JSON.stringify(input).length > MAX_CHARS_AT_ONCE;

export function ApprovalInput({ input, isHidden, onShow }: { input: Json; isHidden: boolean; onShow(): void }) {
  const [isEscaped, setEscaped] = useState(false);
  const { json, escaped, warning } = useMemo(() => {
    const text = formatJson(input);
    return { json: text, escaped: text.replace(NOT_ASCII, toEscapes), warning: findWarning(text) };
  }, [input]);

  if (isHidden) {
    return (
      <div class="notice warn spread">
        <p>The input has {formatNumber(json.length)} characters. It must be shown before it can be approved.</p>
        <button type="button" onClick={onShow}>
          Show the whole input
        </button>
      </div>
    );
  }
  return (
    <>
      {warning && <p class="notice warn">{warning}</p>}
      <Code text={isEscaped ? escaped : json} />
      {escaped !== json && (
        <label class="check muted">
          <input type="checkbox" onChange={(event) => setEscaped(event.currentTarget.checked)} />
          Escape every character that is not ASCII
        </label>
      )}
    </>
  );
}

/** Returns a warning if the input's JSON may not be what it looks like. */
export function findWarning(json: string): string | undefined {
  if (hasInvisible(json)) return 'This input has invisible characters. Each is shown as an escape, such as \\u200b.';
  // The letter of an escape such as \n is not part of the word that follows it.
  if (!MIXED_ALPHABETS.test(json.replace(/\\./g, ' '))) return undefined;
  return 'A word in this input mixes alphabets, so it may only look like the one that you expect.';
}
