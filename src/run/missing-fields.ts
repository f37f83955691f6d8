// Warns of the fields that a script read and that the real results lack, for tools with no output schema.
// Such a script often succeeds with an empty list or blank columns, and the model would report that as the answer.
import { printToolAddress } from '../../declarations/index.js';
import { isRecord, type Json } from '../../sandbox/json.js';
import { isSafeKey } from '../catalogue/shapes/index.js';
import { type FieldRead, formatSteps, type ResultPath } from '../compile/protocol.js';
import { addWarning, type RunState } from '../journal/run-state.js';
import { truncate } from '../util/text.js';
import { ResultSearch, readAnalysis } from './missing-search.js';

const MAX_WARNINGS = 5;
const MAX_LISTED_NAMES = 30;
const MAX_NAME_CHARS = 60;
/** The real fields are collected from this many values at a path. */
const MAX_SAMPLES = 50;

/** The missing fields of one place in a tool's results. */
interface Gap {
  firstRead: FieldRead;
  path: ResultPath;
  samples: Json[];
  names: Set<string>;
}

/** Adds a `missing_field` warning for each place where the script read fields that no value there has. */
export function warnOfMissingFields(run: RunState): void {
  const search = new ResultSearch(run);
  const gaps = new Map<string, Gap>();
  for (const read of readAnalysis(run)?.fieldReads ?? []) {
    const path = findGap(search, read);
    if (search.isExhausted) break;
    if (!path) continue;
    const key = JSON.stringify(path);
    const gap = gaps.get(key) ?? { firstRead: read, path, samples: sample(search, path), names: new Set() };
    gaps.set(key, gap);
    gap.names.add(read.name);
  }
  // The descriptions have a budget of their own, so that a gap which was found is also described.
  const keySearch = new ResultSearch(run);
  for (const gap of [...gaps.values()].slice(0, MAX_WARNINGS)) {
    const { line, column } = gap.firstRead;
    if (gap.samples.length > 0)
      addWarning(run, { code: 'missing_field', message: describeGap(keySearch, gap), line, column });
  }
}

const isObject = (value: Json): value is Record<string, Json> => isRecord(value);
const isPresent = (value: Json | undefined): value is Exclude<Json, null> => value !== undefined && value !== null;

/** Returns the first of a read's paths that has values, if no value has the field and the read has no real fallback. */
function findGap(search: ResultSearch, { name, owners, fallbacks }: FieldRead): ResultPath | undefined {
  const hasField = (value: Json | undefined) => isPresent(value) && name in Object(value);
  if (owners.some((path) => search.some(path, hasField))) return undefined;
  if (fallbacks.some((path) => search.some(path, (value) => value !== undefined))) return undefined;
  return owners.find((path) => search.some(path, isPresent));
}

function sample(search: ResultSearch, path: ResultPath): Json[] {
  const samples: Json[] = [];
  search.some(path, (value) => isPresent(value) && samples.push(value) === MAX_SAMPLES);
  return samples;
}

function describeGap(search: ResultSearch, { path, samples, names }: Gap): string {
  const result = `the result of ${printToolAddress(path.module, path.tool)}`;
  const place = path.steps.length > 0 ? `${describeSteps(path)} ${result}` : result;
  return `The script reads ${formatNames([...names])}, which ${place} does not have. ${describeValues(search, samples, path)}`;
}

/** `toList` has no path of its own in a result. */
function describeSteps({ steps }: ResultPath): string {
  const [first, ...rest] = steps;
  if (typeof first !== 'object' || first.each !== 'toList') return `\`${formatSteps(steps)}\` in`;
  return rest.length > 0 ? `\`${formatSteps(rest)}\` in each item of` : 'each item of';
}

function describeValues(search: ResultSearch, samples: readonly Json[], { steps }: ResultPath): string {
  const [first] = samples;
  const objects = samples.filter(isObject);
  if (objects.length === 0) return `It is ${describeValue(search, first)}.`;
  const fields = `It has ${describeFields(search, objects)}.`;
  const wrapped = steps.length === 0 ? objects.find((object) => isPresent(object.result))?.result : undefined;
  return wrapped === undefined ? fields : `${fields} \`result\` is ${describeValue(search, wrapped)}.`;
}

function describeValue(search: ResultSearch, value: Json | undefined): string {
  if (isRecord(value)) return `an object with ${describeFields(search, [value])}`;
  if (!Array.isArray(value)) return typeof value === 'string' ? 'text' : `a ${typeof value}`;
  const objects = value.slice(0, MAX_SAMPLES).filter(isObject);
  return objects.length > 0 ? `a list, whose items have ${describeFields(search, objects)}` : 'a list';
}

/** A key may be private or hostile text, so only those that look like identifiers are shown. */
function describeFields(search: ResultSearch, objects: readonly object[]): string {
  const keys = [...new Set(objects.flatMap((object) => search.listKeys(object).slice(0, MAX_LISTED_NAMES * 2)))];
  const shown = keys.filter(isSafeKey).slice(0, MAX_LISTED_NAMES);
  if (shown.length === 0) return keys.length > 0 || search.isExhausted ? 'keys that are not shown' : 'no fields';
  return `the fields ${formatNames(shown)}${shown.length < keys.length ? ' and others that are not shown' : ''}`;
}

function formatNames(names: readonly string[]): string {
  const quoted = names.slice(0, MAX_LISTED_NAMES).map((name) => `'${truncate(name, MAX_NAME_CHARS)}'`);
  return quoted.join(', ') + (names.length > MAX_LISTED_NAMES ? ', …' : '');
}
