// A run's script, with its error and its warnings marked where they are.
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Diagnostic } from '../../../core/result.js';
import type { RunView } from '../../api-types.js';
import { ScrollBox } from '../components/code.js';
import { renderToken, splitTokens, type Token } from '../components/highlight.js';
import { Text } from '../components/text.js';
import { Section } from '../components/widgets.js';

/** JavaScript ends a line, and so a `//` comment, at any of these. */
const LINE_END = /\r\n|[\n\r\u2028\u2029]/;

function splitLines(code: string): Token[][] {
  const lines: Token[][] = [[]];
  for (const { text, kind } of splitTokens(code)) {
    for (const [index, part] of text.split(LINE_END).entries()) {
      if (index > 0) lines.push([]);
      if (part) lines.at(-1)?.push({ text: part, kind });
    }
  }
  return lines;
}

export function Script({ result }: { result: RunView['result'] }) {
  const script = useRef<HTMLDivElement>(null);
  const { lines, unplaced } = useMemo(() => {
    const tokens = splitLines(result.code.trimEnd());
    const errors: Diagnostic[] = result.status === 'error' ? [{ ...result.error, severity: 'error' }] : [];
    // An error at the end of the script may be past its last line.
    const findLine = ({ line }: Diagnostic) => line && Math.min(line, tokens.length);
    const notes = [...errors, ...result.warnings];
    return {
      lines: tokens.map((line, index) => (
        <Line number={index + 1} tokens={line} notes={notes.filter((note) => findLine(note) === index + 1)} />
      )),
      unplaced: result.warnings.filter(({ line }) => line === undefined),
    };
  }, [result]);

  useEffect(() => {
    const line = script.current?.querySelector<HTMLElement>('.line.error');
    const box = script.current?.parentElement;
    if (line && box) box.scrollTo(0, line.offsetTop - box.clientHeight / 2);
  }, [result.status]);

  return (
    <Section title="Script">
      {result.code ? (
        <ScrollBox label="Script source">
          <div class="script" ref={script}>
            {lines}
          </div>
        </ScrollBox>
      ) : (
        <p class="none">The script is empty, or was not stored.</p>
      )}
      {unplaced.map((note) => (
        <Note note={note} />
      ))}
    </Section>
  );
}

function Line({ number, tokens, notes }: { number: number; tokens: Token[]; notes: Diagnostic[] }) {
  const [first] = notes;
  const offset = (first?.column ?? 0) - 1;
  let end = 0;
  const content = tokens.map((token) => {
    const start = end;
    end += token.text.length;
    return start <= offset && offset < end ? <u>{renderToken(token)}</u> : renderToken(token);
  });
  return (
    <>
      <div class={`line ${first?.severity ?? ''}`} data-number={number}>
        <code>{content}</code>
      </div>
      {notes.map((note) => (
        <Note note={note} />
      ))}
    </>
  );
}

/** Beside its line, an error shows only the first line of its message. The top of the page has all of it. */
function Note({ note: { severity, message } }: { note: Diagnostic }) {
  const isError = severity === 'error';
  return (
    <p class={`note ${isError ? 'bad' : 'warn'}`}>
      <strong>{isError ? 'Error' : 'Warning'}</strong>{' '}
      <Text>{isError ? message.replace(/^Error: /, '').replace(/\n.*/s, ' …') : message}</Text>
    </p>
  );
}
