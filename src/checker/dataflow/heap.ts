// Reads and writes abstract objects, and tracks which of them have escaped.
// Every change goes through this class, so that it can tell whether the analysis needs another pass.
import type { DeclaredType, ObjectType, TypeRef, WrapperType } from '../declared-types.js';
import type { TypeEnvironment } from '../type-environment.js';
import { isResultPart, type ResultPart } from './result-part.js';
import {
  AbstractObject,
  type Field,
  type FieldDefinition,
  isNullish,
  isObject,
  isUnknown,
  type Origin,
  STRING,
  UNDEFINED,
  UNKNOWN,
  union,
  unionMap,
  type Value,
  type ValueSet,
  type Values,
} from './values.js';

/** The built-in class whose methods each kind of value inherits. */
const CLASS_NAMES: Partial<Record<Value['kind'], string>> = {
  string: 'String',
  number: 'Number',
  boolean: 'Boolean',
  bigint: 'BigInt',
  array: 'Array',
  promise: 'Promise',
  map: 'Map',
  set: 'Set',
  date: 'Date',
  function: 'Function',
  // Iterator helpers treat elements as the array methods of the same names do.
  iterator: 'Array',
};

/** The cost of using a set grows with its size, so a full set takes `UNKNOWN` in place of any further value. */
const MAX_SET_SIZE = 48;

export const isIndex = (name: string) => /^\d+$/.test(name);

export class Heap {
  /** Whether the current pass has changed anything. */
  hasChanged = false;
  /** A counter that orders the creation of fields and tool calls, to tell which fields exist when a call is made. */
  clock = 0;
  /** One object stands for every `prototype`, so a method that the script adds to one counts for all values. */
  readonly #prototypes = this.markOpen(new AbstractObject('object'));
  readonly #environment: TypeEnvironment;
  readonly #onFunctionEscape: (callee: AbstractObject) => void;
  /** Caches the values of declared types, so that each pass sees the same objects. */
  readonly #instances = new Map<TypeRef | DeclaredType | string, Values>();
  // A write to `UNKNOWN` may have changed any object that has escaped. In the names, `undefined` is an unknown key.
  readonly #namesWrittenToUnknown = new Set<string | undefined>();
  #itemsAddedToUnknown: ValueSet | undefined;
  readonly #escapedInPass = new Set<AbstractObject>();

  constructor(environment: TypeEnvironment, onFunctionEscape: (callee: AbstractObject) => void) {
    this.#environment = environment;
    this.#onFunctionEscape = onFunctionEscape;
  }

  beginPass(): void {
    this.hasChanged = false;
    this.#escapedInPass.clear();
  }

  add(set: ValueSet, values: Iterable<Value>): void {
    const { size } = set;
    for (const value of values) {
      if (set.size < MAX_SET_SIZE) set.add(value);
      else if (!set.has(value)) {
        this.escape([value]);
        set.add(UNKNOWN);
      }
    }
    this.hasChanged ||= set.size > size;
  }

  /** Marks an object as open: it may hold anything under any key. */
  markOpen(object: AbstractObject): AbstractObject {
    this.add(object.rest, [UNKNOWN]);
    return object;
  }

  /** Whether the script wrote to an open object under an unknown key. Until then, `rest` holds only `UNKNOWN`. */
  hasUnknownKeyWrite(openObject: AbstractObject): boolean {
    return openObject.rest.size > 1;
  }

  /** Returns the values that a declared type allows. */
  instantiate(typeRef: TypeRef, origin: Origin, name = ''): Values {
    // A built-in is cached by name, because its name selects its summary (built-ins.ts).
    const key = origin === 'library' ? name : typeRef;
    const cached = this.#instances.get(key);
    if (cached) return cached;
    const values = unionMap(typeRef.resolve(), (type) => {
      if (type.kind === 'unknown') return [UNKNOWN];
      if ('items' in type || type.kind === 'object') return this.#instantiateObject(type, origin, name);
      return [origin === 'tool' ? { ...type, toolType: typeRef } : type];
    });
    this.#instances.set(key, values);
    return values;
  }

  #instantiateObject(type: ObjectType | WrapperType, origin: Origin, name: string): Values {
    const cached = origin === 'tool' && this.#instances.get(type);
    if (cached) return cached;
    const object = new AbstractObject(type.kind === 'object' && type.call ? 'function' : type.kind, origin, name);
    this.#instances.set(type, [object]);
    if (type.kind === 'object') object.type = type;
    else this.append(object, this.instantiate(type.items, origin, `${name}[]`));
    return [object];
  }

  /** Returns the values of `owner[name]`, or `undefined` if `owner` certainly has no such property. */
  read(owner: Value, name: string): Values | undefined {
    if (isResultPart(owner)) return isIndex(name) ? this.readAnyKey(owner) : [owner.follow(name)];
    if (isUnknown(owner)) return [UNKNOWN];
    if (isNullish(owner)) return [];
    const found = (isObject(owner) ? this.readOwn(owner, name) : undefined) ?? this.#readInherited(owner, name);
    if (!isObject(owner)) return found;
    const rest = this.readRest(owner, name);
    return rest.length > 0 ? union(found ?? [UNDEFINED], rest) : found;
  }

  /** Like `read`, but only for an array's elements and for fields that are declared or were written by name. */
  readOwn(owner: AbstractObject, name: string): Values | undefined {
    if (owner.kind === 'array' && isIndex(name)) {
      return [...(this.getTuple(owner)?.[Number(name)] ?? [...this.readItems(owner), UNDEFINED])];
    }
    const field = owner.fields.get(name);
    const typeRef = owner.origin === 'script' ? undefined : owner.type?.fields.get(name);
    if (!typeRef) return field && [...field.values];
    if (owner.origin === 'library' && name === 'prototype') return [this.#prototypes];
    const path = owner.origin === 'library' ? `${owner.name}.${name}` : name;
    const declared = this.instantiate(typeRef, owner.origin, path);
    if (owner.origin === 'modules')
      for (const member of declared.filter(isObject)) member.module = owner.module ?? name;
    return union(declared, field?.values ?? []);
  }

  #readInherited(owner: Value, name: string): Values | undefined {
    if (owner.kind === 'string' && isIndex(name)) return [STRING, UNDEFINED];
    if (owner.kind === 'function' && name === 'prototype') return [this.#prototypes];
    if (name === '__proto__' || name === 'constructor' || this.#prototypes.fields.has(name)) return [UNKNOWN];
    for (const className of [CLASS_NAMES[owner.kind] ?? 'Object', 'Object']) {
      const typeRef = this.#environment.getInstanceMembers(className).get(name);
      if (typeRef) return this.instantiate(typeRef, 'library', `${className}#${name}`);
    }
    return owner.kind === 'iterator' || this.hasUnknownKeyWrite(this.#prototypes) ? [UNKNOWN] : undefined;
  }

  /** Returns what an object may hold apart from its known fields: under `name` if it is given, or under any key. */
  readRest(owner: AbstractObject, name?: string): Values {
    const written = this.#namesWrittenToUnknown;
    const mayBeWritten =
      owner.hasEscaped && (written.has(undefined) || (name === undefined ? written.size > 0 : written.has(name)));
    const typeRef = name !== undefined && owner.type?.fields.has(name) ? undefined : owner.type?.rest;
    const declared =
      typeRef && owner.origin !== 'script' ? this.instantiate(typeRef, owner.origin, `${owner.name}[]`) : [];
    const copied = [...owner.copiedParts].filter(isResultPart).map((part) => part.follow(name ?? { each: 'member' }));
    return union(owner.rest, declared, copied, mayBeWritten ? [UNKNOWN] : []);
  }

  /** Returns the values of `owner[key]` for a key that is not known. */
  readAnyKey(owner: Value): Values {
    if (isNullish(owner)) return [];
    if (isResultPart(owner)) return this.readItems(this.viewAsArray(owner));
    // Reading every module would parse the declarations of those that the script does not use.
    if (!isObject(owner) || owner.origin === 'modules' || owner.origin === 'library') return [UNKNOWN];
    const fields = unionMap(this.listFieldNames(owner), (name) => this.readOwn(owner, name) ?? []);
    return union(fields, this.readRest(owner), owner.kind === 'array' ? this.readItems(owner) : []);
  }

  /** Returns the array that a part of a result must be, if the script iterates over it or calls an array's method. */
  viewAsArray(part: ResultPart): AbstractObject {
    return this.append(part.array, [part.follow({ each: 'member' })]);
  }

  readItems(owner: AbstractObject): Values {
    return union(owner.items, (owner.hasEscaped && this.#itemsAddedToUnknown) || []);
  }

  readMapKeys(map: AbstractObject): Values {
    return union(map.keys, (map.hasEscaped && this.#itemsAddedToUnknown) || []);
  }

  listFieldNames(owner: Value): string[] {
    if (!isObject(owner)) return [];
    const declared = owner.origin === 'script' ? [] : (owner.type?.fields.keys() ?? []);
    return [...new Set([...declared, ...owner.fields.keys()])];
  }

  listMethodNames({ kind }: Value): string[] {
    const className = CLASS_NAMES[kind];
    return className ? [...this.#environment.getInstanceMembers(className).keys()] : [];
  }

  /** Returns an array's elements by position, if their positions are known. */
  getTuple(owner: Value): ValueSet[] | undefined {
    if (!isObject(owner) || (owner.hasEscaped && this.#itemsAddedToUnknown)) return undefined;
    return owner.tuple ?? undefined;
  }

  /** Like `getTuple`, for an expression that has exactly one possible value. */
  getSingleTuple([value, other]: Values): ValueSet[] | undefined {
    return value && !other ? this.getTuple(value) : undefined;
  }

  /** Creates a field, or adds values to it if it exists. */
  define(owner: AbstractObject, name: string, values: Values, definition: FieldDefinition = {}): Field {
    let field = owner.fields.get(name);
    if (!field) {
      field = { ...definition, values: new Set(), createdAt: ++this.clock };
      owner.fields.set(name, field);
      this.hasChanged = true;
    }
    if (definition.mayBeOverwritten || definition.expression !== field.expression) this.#markOverwritten(field);
    this.add(field.values, values);
    return field;
  }

  #markOverwritten(field: Field): void {
    this.hasChanged ||= !field.mayBeOverwritten;
    field.mayBeOverwritten = true;
  }

  /** Performs `owner[name] = values`. `name` is `undefined` if the key is not known. */
  write(owner: Value, name: string | undefined, values: Values, definition?: FieldDefinition): void {
    if (isResultPart(owner)) owner.writtenNames.add(name);
    if (isUnknown(owner)) {
      this.hasChanged ||= !this.#namesWrittenToUnknown.has(name);
      this.#namesWrittenToUnknown.add(name);
      if (name === undefined || isIndex(name)) this.appendToUnknown(values);
    }
    if (isUnknown(owner) || owner === this.#prototypes) this.escape(values);
    if (!isObject(owner)) return;
    if (owner.kind === 'array' && (name === undefined || isIndex(name))) this.append(owner, values);
    else if (owner.kind === 'array' && name === 'length') this.append(owner, []);
    else if (name === undefined) this.writeUnknownKeys(owner, [...values, UNDEFINED]);
    // A new field may also be `undefined`, because the script can read it before the write.
    else this.define(owner, name, this.readOwn(owner, name) ? values : [...values, UNDEFINED], definition);
  }

  /** Writes under keys that are not known. That may overwrite any field whose name is not in `except`. */
  writeUnknownKeys(owner: AbstractObject, values: Values, except: readonly unknown[] = []): void {
    if (values.length === 0) return;
    this.add(owner.rest, values);
    for (const [name, field] of owner.fields) if (!except.includes(name)) this.#markOverwritten(field);
  }

  /** Adds elements to a collection, and forgets the positions of its elements. */
  append(collection: AbstractObject, values: Values): AbstractObject {
    this.hasChanged ||= Boolean(collection.tuple);
    collection.tuple = null;
    this.add(collection.items, values);
    return collection;
  }

  /** Adds elements to an unknown collection, which may be any collection that has escaped. */
  appendToUnknown(values: Values): void {
    this.hasChanged ||= !this.#itemsAddedToUnknown;
    this.#itemsAddedToUnknown ??= new Set();
    this.add(this.#itemsAddedToUnknown, values);
  }

  /** Adds elements to an array by position. The positions are forgotten if the array had another length before. */
  setTuple(array: AbstractObject, elements: readonly Values[]): AbstractObject {
    if (array.tuple === undefined) array.tuple = elements.map(() => new Set());
    if (array.tuple?.length !== elements.length) this.append(array, []);
    for (const [index, values] of elements.entries()) {
      this.add(array.items, values);
      const element = array.tuple?.[index];
      if (element) this.add(element, values);
    }
    return array;
  }

  /** Returns the values of `await values`. */
  unwrapPromises(values: Values): Values {
    return unionMap(values, (value) => {
      if (!isObject(value)) return [value];
      if (value.kind === 'promise') return value.items;
      return value.fields.has('then') ? this.escapeToUnknown([value]) : [value];
    });
  }

  /** Passes values to code that the analysis cannot track, and returns what that code may return. */
  escapeToUnknown(values: Values): Values {
    this.escape(values);
    return [UNKNOWN];
  }

  /** Marks objects as escaped, along with everything that can be reached from them. */
  escape(values: Values): void {
    for (const object of values.filter(isObject)) {
      if (this.#escapedInPass.has(object) || object.origin === 'modules' || object.origin === 'library') continue;
      this.#escapedInPass.add(object);
      this.hasChanged ||= !object.hasEscaped;
      object.hasEscaped = true;
      if (object.closure) this.#onFunctionEscape(object);
      this.escape(union(this.readAnyKey(object), object.items, object.keys));
    }
  }
}
