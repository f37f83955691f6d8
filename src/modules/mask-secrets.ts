// Removes a module's secrets from errors and other messages before a script or a record gets them.
import { type Json, setField } from '../../sandbox/json.js';
import { truncate } from '../util/text.js';
import type { Steps } from '../util/time-slicer.js';
import type { Secrets } from './extra.js';
import type { JsonCopy, Layout } from './large-json/copy.js';
import { rememberKeys } from './large-json/known-keys.js';

const MASK = '[secret]';
const CHARS_PER_STEP = 64 * 1024;

/** A shorter secret is not masked. It would match inside ordinary words, and the masked words would reveal it. */
const MIN_SECRET_LENGTH = 4;

/**
 * Replaces each secret with '[secret]' in all strings and keys. It finds the plain, URL-encoded, JSON-escaped and
 * base64 forms, the last also where the secret is only part of what was encoded. This is best effort: a secret in any
 * other form is not found.
 */
export function maskSecrets<T extends Json>(value: T, secrets: Secrets | undefined): T {
  const forms = listAllForms(secrets);
  return forms.length === 0 ? value : (maskValue(value, forms) as T);
}

/** Masks text and cuts it to `maxChars`. Masking comes first, because the cut could leave part of a secret. */
export function maskAndTruncate(text: string, secrets: Secrets | undefined, maxChars: number): string {
  const forms = listAllForms(secrets);
  // Even if it were nothing but the longest secret, a start of this length would still fill `maxChars` once masked.
  const enoughChars = (maxChars / MASK.length + 2) * Math.max(forms[0]?.length ?? 0, MASK.length);
  return truncate(maskText(text.slice(0, enoughChars), forms), maxChars, '… (cut)');
}

/** Does what `maskSecrets` does, in steps, for a value of any size. */
export function* maskCopy(copy: JsonCopy, secrets: Secrets | undefined): Steps<JsonCopy> {
  const forms = listAllForms(secrets);
  if (forms.length === 0 || copy.json === undefined) return copy;
  const layouts = new Map<unknown, Layout>();

  function* maskLarge(json: Json): Steps<Json> {
    if (typeof json === 'string') return yield* maskLongText(json, forms);
    const layout = copy.layouts.get(json);
    if (!layout) return maskValue(json, forms);

    const members = json as Record<string | number, Json>;
    const masked = layout.keys ? {} : [];
    const keys: string[] = [];
    const cuts = new Set(layout.cuts);
    for (let index = 0; index < (layout.keys ?? (json as Json[])).length; index++) {
      const key = layout.keys?.[index] ?? index;
      const isCut = cuts.has(index);
      let maskedKey = key;
      if (typeof key === 'string') {
        maskedKey = isCut ? yield* maskLongText(key, forms) : maskText(key, forms);
        keys.push(maskedKey);
      }
      if (Object.hasOwn(members, key)) {
        const member = members[key] as Json;
        setField(masked, maskedKey, isCut ? yield* maskLarge(member) : maskValue(member, forms));
      }
      if (isCut) yield;
    }
    rememberKeys(masked, keys);
    layouts.set(masked, { keys: layout.keys && keys, cuts: layout.cuts });
    return masked;
  }

  return { json: yield* maskLarge(copy.json), layouts };
}

function maskValue(json: Json, forms: readonly string[]): Json {
  if (typeof json === 'string') return maskText(json, forms);
  if (typeof json !== 'object' || json === null) return json;
  if (Array.isArray(json)) return json.map((item) => maskValue(item, forms));
  return Object.fromEntries(
    Object.entries(json).map(([key, field]) => [maskText(key, forms), maskValue(field, forms)]),
  );
}

function maskText(text: string, forms: readonly string[]): string {
  return forms.reduce((masked, form) => (form.length > masked.length ? masked : masked.replaceAll(form, MASK)), text);
}

function* maskLongText(text: string, forms: readonly string[]): Steps<string> {
  if (text.length <= CHARS_PER_STEP) return maskText(text, forms);
  let masked = text;
  for (const form of forms) {
    if (masked.includes(form)) masked = yield* replaceInSteps(masked, form);
    yield;
  }
  return masked;
}

function* replaceInSteps(text: string, form: string): Steps<string> {
  let replaced = '';
  for (let start = 0; start < text.length; ) {
    const end = start + CHARS_PER_STEP + form.length;
    const parts = text.slice(start, end).split(form);
    // The form may begin in the last few characters and end after them. Those are left for the next step.
    const tail = parts.pop() as string;
    const carried = end >= text.length ? 0 : Math.min(tail.length, form.length - 1);
    replaced += [...parts, tail.slice(0, tail.length - carried)].join(MASK);
    start = end - carried;
    yield;
  }
  return replaced;
}

/** The longest goes first, because one secret may contain another. */
function listAllForms(secrets: Secrets | undefined): string[] {
  const maskable = Object.values(secrets ?? {}).filter(
    (secret): secret is string => typeof secret === 'string' && secret.length >= MIN_SECRET_LENGTH,
  );
  return [...new Set(maskable.flatMap(listForms))].sort((a, b) => b.length - a.length);
}

function listForms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const base64Forms = [
    bytes.toString('base64'),
    bytes.toString('base64url'),
    ...[0, 1, 2].map((offset) => encodeAtOffset(bytes, offset)),
  ];
  return [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    JSON.stringify(secret).slice(1, -1),
    ...base64Forms.flatMap((form) => [form, encodeURIComponent(form), toBase64Url(form)]),
  ];
}

/**
 * Returns the base64 characters that depend only on `bytes`, when `offset` other bytes come first. Base64 encodes three
 * bytes at a time, so three offsets cover every position, such as that of the key in `base64('api:' + key)`.
 */
function encodeAtOffset(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
  // A byte has 8 bits, and a base64 character has 6.
  return encoded.slice(Math.ceil((offset * 8) / 6), Math.floor(((offset + bytes.length) * 8) / 6));
}

const toBase64Url = (base64: string) => base64.replaceAll('+', '-').replaceAll('/', '_');
