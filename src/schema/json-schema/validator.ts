// Ajv, given only the normal form: it never sees a keyword that was not checked, nor an $id or $async.
import { createRequire } from 'node:module';
import type { Ajv2020, ErrorObject, KeywordDefinition, ValidateFunction } from 'ajv/dist/2020.js';
import { mapValues } from '../../../declarations/keywords.js';
import {
  type Definition,
  hasUnevaluated,
  type Node,
  type NormalSchema,
  type Rules,
} from '../../../declarations/normal-form.js';
import { UnusableSchemaError } from '../schema.js';
import { allDistinct, isMultiple, memberTest } from './equality.js';
import { compilePattern, type Pattern } from './patterns.js';

const require = createRequire(import.meta.url);

/** References are copied into place for `unevaluatedProperties`, and copies of copies multiply. */
const MAX_INLINED = 1000;

export class Validator {
  readonly #patterns: ReadonlyMap<string, Pattern>;
  /** One that stops at the first error, and one that finds them all. */
  readonly #quick: Compiler;
  #thorough: Compiler | undefined;
  /** Without these, a recursive union would look at the same part of a value exponentially often. */
  readonly #verdicts = new Map<Definition, Map<unknown, boolean>>();

  constructor(schema: NormalSchema) {
    try {
      this.#patterns = new Map([...schema.patterns].map((source) => [source, compilePattern(source)]));
      this.#quick = this.#compiler(false);
      for (const { node } of schema.definitions) this.#quick(node);
    } catch (cause) {
      throw new UnusableSchemaError(`it could not be compiled: ${cause instanceof Error ? cause.message : cause}`, {
        cause,
      });
    }
  }

  accepts(node: Node, value: unknown): boolean {
    return this.#quick(node)(value);
  }

  /** A failed `ref` is one error, whatever went wrong behind it. */
  errors(node: Node, value: unknown): ErrorObject[] {
    this.#thorough ??= this.#compiler(true);
    const validate = this.#thorough(node);
    validate(value);
    const errors = validate.errors ?? [];
    // They hold parts of the value.
    validate.errors = null;
    return errors;
  }

  matches(pattern: string, text: string): boolean {
    return this.#patterns.get(pattern)?.test(text) ?? false;
  }

  /** To be called when a value is done with. */
  forget(): void {
    this.#verdicts.clear();
  }

  #follow(definition: Definition, value: unknown): boolean {
    let verdicts = this.#verdicts.get(definition);
    if (!verdicts) {
      verdicts = new Map();
      this.#verdicts.set(definition, verdicts);
    }
    let verdict = verdicts.get(value);
    if (verdict === undefined) {
      verdict = this.accepts(definition.node, value);
      verdicts.set(value, verdict);
    }
    return verdict;
  }

  #compiler(allErrors: boolean): Compiler {
    const { Ajv2020: Ajv }: { Ajv2020: typeof Ajv2020 } = require('ajv/dist/2020.js');
    const regExp = (source: string) => this.#patterns.get(source) ?? compilePattern(source);
    const ajv = new Ajv({
      allErrors,
      verbose: allErrors,
      messages: false,
      meta: false,
      validateSchema: false,
      validateFormats: false,
      strict: false,
      logger: false,
      ownProperties: true,
      code: { optimize: false, regExp: Object.assign(regExp, { code: 'pattern' }) },
    });
    const keywords: (KeywordDefinition & { keyword: string })[] = [
      { keyword: 'ref', compile: (ref: () => Definition) => (value) => this.#follow(ref(), value) },
      { keyword: 'enum', compile: memberTest },
      { keyword: 'uniqueItems', type: 'array', compile: () => allDistinct },
      { keyword: 'multipleOf', type: 'number', compile: (step: number) => (value) => isMultiple(value, step) },
    ];
    for (const keyword of keywords) ajv.removeKeyword(keyword.keyword).addKeyword({ ...keyword, errors: false });

    const compiled = new Map<Node, ValidateFunction>();
    return (node) => {
      let validate = compiled.get(node);
      if (!validate) {
        validate = ajv.compile(typeof node === 'object' && hasUnevaluated(node) ? inlineReferences(node) : node);
        compiled.set(node, validate);
      }
      return validate;
    };
  }
}

type Compiler = (node: Node) => ValidateFunction;

/** Ajv can tell which properties were evaluated only if it sees every schema that applies to the object. */
function inlineReferences(root: Rules): Node {
  let count = 0;
  function inline(node: Node): Node {
    if (typeof node === 'boolean') return node;
    if (++count > MAX_INLINED) throw new Error(`more than ${MAX_INLINED} schemas apply to one value`);
    const { ref, ...rules } = node;
    if (ref) rules.allOf = [...(rules.allOf ?? []), ref().node];
    for (const keyword of ['allOf', 'anyOf', 'oneOf'] as const) rules[keyword] &&= rules[keyword].map(inline);
    for (const keyword of ['if', 'then', 'else'] as const) rules[keyword] &&= inline(rules[keyword]);
    rules.dependentSchemas &&= mapValues(rules.dependentSchemas, inline);
    return rules;
  }
  return inline(root);
}
