// Highlights TypeScript and JSON. The tokens become elements, and are never parsed as HTML.
import tokenize from 'js-tokens';
import type { ComponentChildren } from 'preact';
import { markInvisible } from './text.js';

/** Longer text is not highlighted, because an element for each token would make the page slow. */
const MAX_HIGHLIGHTED_CHARS = 60_000;

const KEYWORDS = new Set(
  `as async await break case catch class const continue declare default delete do else export extends finally for
  function if import in instanceof interface let new of readonly return satisfies switch throw try type typeof var void
  while yield`.split(/\s+/),
);
const LITERALS = new Set(['true', 'false', 'null', 'undefined']);

export interface Token {
  text: string;
  kind?: 'keyword' | 'string' | 'literal' | 'comment' | 'key' | 'call' | undefined;
}

export function splitTokens(source: string): Token[] {
  if (source.length > MAX_HIGHLIGHTED_CHARS) return [{ text: source }];
  const tokens = [...tokenize(source)];
  return tokens.map(({ type, value: text }, index) => ({
    text,
    kind: classify(type, text, tokens[index - 1]?.value, tokens[index + 1]?.value),
  }));
}

function classify(type: string, text: string, before?: string, after?: string): Token['kind'] {
  if (type.endsWith('Comment')) return 'comment';
  if (type === 'NumericLiteral') return 'literal';
  if (type === 'StringLiteral' && after === ':') return 'key';
  if (/String|Template|RegularExpression/.test(type)) return 'string';
  if (type !== 'IdentifierName') return undefined;
  if (LITERALS.has(text)) return 'literal';
  if (KEYWORDS.has(text) && before !== '.' && after !== ':') return 'keyword';
  return after === '(' ? 'call' : undefined;
}

export function renderToken({ text, kind }: Token): ComponentChildren {
  return kind ? <span class={`token-${kind}`}>{markInvisible(text)}</span> : markInvisible(text);
}
