// A schema's regular expressions.
import { createRequire } from 'node:module';
import { SchemaError } from '../../../declarations/references.js';

const require = createRequire(import.meta.url);

export interface Pattern {
  test(text: string): boolean;
}

export function checkPattern(source: string): void {
  if (!native(source) && !linear(source))
    throw new SchemaError(`the pattern ${JSON.stringify(source)} is not a regular expression`);
}

export function compilePattern(source: string): Pattern {
  const pattern = linear(source) ?? native(source);
  return { test: (text) => pattern?.test(text) ?? false, toString: () => source } as Pattern;
}

function native(source: string): Pattern | undefined {
  for (const flags of ['u', '']) {
    try {
      return new RegExp(source, flags);
    } catch {}
  }
  return undefined;
}

function linear(source: string): Pattern | undefined {
  const { RE2JS }: typeof import('re2js') = require('re2js');
  try {
    return RE2JS.compile(RE2JS.translateRegExp(source));
  } catch {
    return undefined;
  }
}
