// Fills defaults into a valid input. Real schemas have defaults that break their own rules, so each default is
// validated before it is used.
import {
  listChildren,
  listReachableRules,
  type SchemaNode,
  type SchemaRules,
} from '../../../declarations/json-schema/normal-form.js';
import { copyJson, isRecord, type Json, setField, toJson } from '../../../sandbox/json.js';
import { getOrCreate } from '../../util/memoize.js';
import type { Validator } from './validator.js';

/** At most this many changes are tried one by one, because each try validates the whole object, which may be huge. */
const MAX_CHANGES_TRIED = 32;

interface PropertyDefault {
  key: string;
  defaultValue: Json;
}

const validDefaultsCache = new WeakMap<SchemaRules, PropertyDefault[]>();

/**
 * Returns `value` with its defaults filled in. `value` must be valid, and the result is valid too. It does not change
 * `value`, but the result shares the parts that got no default.
 */
export function applyDefaults(root: SchemaNode, value: unknown, validator: Validator): unknown {
  /** Returns `nodes` and the subschemas that also apply to this value, such as the branch of a union that it fits. */
  function findApplicableRules(nodes: readonly SchemaNode[], value: unknown): SchemaRules[] {
    const accepts = (node: SchemaNode) => validator.accepts(node, value);
    const found = new Set<SchemaNode | undefined>(nodes);
    // The loop also visits the schemas that it adds.
    for (const rules of found) {
      if (typeof rules !== 'object') continue;
      found.add(rules.ref?.().node).add(rules.anyOf?.find(accepts)).add(rules.oneOf?.find(accepts));
      for (const part of rules.allOf ?? []) found.add(part);
      if (rules.if !== undefined) found.add(accepts(rules.if) ? rules.then : rules.else);
    }
    return [...found].filter((node) => typeof node === 'object');
  }

  function fill(nodes: readonly SchemaNode[], value: unknown): unknown {
    if (typeof value !== 'object' || value === null || !nodes.some(hasNestedDefault)) return value;
    const applicable = findApplicableRules(nodes, value);
    const isValid = (candidate: unknown) => nodes.every((node) => validator.accepts(node, candidate));
    if (isRecord(value)) return fillObject(applicable, value, isValid);
    if (!Array.isArray(value)) return value;
    const findItemSchemas = (index: number) =>
      applicable.flatMap((rules) => rules.prefixItems?.[index] ?? rules.items ?? []);
    // All the items after the prefix have the same schemas.
    const prefixLength = Math.max(0, ...applicable.map(({ prefixItems }) => prefixItems?.length ?? 0));
    const restSchemas = findItemSchemas(prefixLength);
    const items = value.map((item, index) => fill(index < prefixLength ? findItemSchemas(index) : restSchemas, item));
    return items.some((item, index) => item !== value[index]) && isValid(items) ? items : value;
  }

  function fillObject(
    applicable: readonly SchemaRules[],
    value: Record<string, unknown>,
    isValid: (value: unknown) => boolean,
  ) {
    const withAllChanges: Record<string, unknown> = {};
    const changedKeys: string[] = [];
    for (const key of Object.keys(value)) {
      const part = value[key];
      const findSchemas = (rules: SchemaRules) => findPropertySchemas(rules, key);
      const filled = typeof part === 'object' ? fill(applicable.flatMap(findSchemas), part) : part;
      setField(withAllChanges, key, filled);
      if (filled !== part) changedKeys.push(key);
    }
    for (const rules of applicable) {
      for (const { key, defaultValue } of getValidDefaults(rules)) {
        if (Object.hasOwn(withAllChanges, key)) continue;
        setField(withAllChanges, key, copyJson(defaultValue));
        changedKeys.push(key);
      }
    }
    if (changedKeys.length === 0) return value;
    if (isValid(withAllChanges)) return withAllChanges;
    // A default breaks a rule of the whole object, such as `oneOf` or `maxProperties`. Keep only those that do not.
    let kept = value;
    for (const key of changedKeys.slice(0, MAX_CHANGES_TRIED)) {
      const candidate = { ...kept, [key]: withAllChanges[key] };
      if (isValid(candidate)) kept = candidate;
    }
    return kept;
  }

  /** Returns the defaults of an object's properties, without any that breaks its own property's schema. */
  function getValidDefaults(rules: SchemaRules): PropertyDefault[] {
    return getOrCreate(validDefaultsCache, rules, () =>
      Object.entries(rules.properties ?? {}).flatMap(([key, node]): PropertyDefault[] => {
        const defaultValue = findDefault(node);
        if (defaultValue === undefined || !validator.accepts(node, defaultValue)) return [];
        return [{ key, defaultValue: toJson(defaultValue, 'default') as Json }];
      }),
    );
  }

  function findPropertySchemas(
    { properties = {}, patternProperties = {}, additionalProperties }: SchemaRules,
    key: string,
  ): SchemaNode[] {
    const matching = Object.entries(patternProperties).filter(([pattern]) => validator.getPattern(pattern).test(key));
    const nodes = matching.map(([, node]) => node).concat((Object.hasOwn(properties, key) && properties[key]) || []);
    return nodes.length > 0 ? nodes : [additionalProperties ?? true];
  }

  return fill([root], value);
}

/** Returns a schema's own default, or else the first one behind its `ref` or `allOf`. */
function findDefault(node: SchemaNode): unknown {
  const found = new Set([node]);
  for (const rules of found) {
    if (typeof rules === 'boolean') continue;
    if (rules.default !== undefined) return rules.default;
    for (const next of [rules.ref?.().node ?? true, ...(rules.allOf ?? [])]) found.add(next);
  }
  return undefined;
}

const hasDefaultCache = new WeakMap<SchemaRules, boolean>();

/** Returns whether any subschema has a default. Most schemas have none, and then their values need not be walked. */
function hasNestedDefault(start: SchemaNode): boolean {
  if (typeof start === 'boolean') return false;
  return getOrCreate(hasDefaultCache, start, () =>
    listReachableRules(start).some((rules) =>
      listChildren(rules).some((child) => typeof child === 'object' && child.default !== undefined),
    ),
  );
}
