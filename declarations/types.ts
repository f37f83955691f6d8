// TypeScript types as data. A table gives equal types one identity, which is how a repeated shape is found.

export interface Field {
  readonly name: string;
  readonly type: Type;
  readonly required: boolean;
  readonly note: string;
}

export interface ObjectShape {
  readonly kind: 'object';
  readonly fields: readonly Field[];
  /** The type of other keys. Absent where the schema does not say. */
  readonly rest: Type | undefined;
  /** Whether the schema lists properties, and does not merely require some or mention them in a condition. */
  readonly listed: boolean;
}

export interface ArrayShape {
  readonly kind: 'array';
  /** A tuple's leading items. */
  readonly prefix: readonly Type[];
  readonly rest: Type;
  readonly minItems: number;
}

export type Shape =
  | { readonly kind: 'any' | 'never' | 'string' | 'number' | 'boolean' }
  | { readonly kind: 'literal'; readonly value: string | number | boolean | null }
  | ObjectShape
  | ArrayShape
  | { readonly kind: 'union' | 'intersection'; readonly members: readonly Type[] }
  | { readonly kind: 'noted'; readonly type: Type; readonly note: string }
  /** A type that contains itself. `body` is absent while it is being made. */
  | { readonly kind: 'recursive'; readonly key: string; body?: Type };

export type Type = Shape & { readonly id: number };

export const ANY: Type = { kind: 'any', id: -1 };
export const NEVER: Type = { kind: 'never', id: -2 };
export const STRING: Type = { kind: 'string', id: -3 };
export const NUMBER: Type = { kind: 'number', id: -4 };
export const BOOLEAN: Type = { kind: 'boolean', id: -5 };

export const bare = (type: Type): Type => (type.kind === 'noted' ? bare(type.type) : type);

export function partsOf(type: Type): readonly Type[] {
  switch (type.kind) {
    case 'object':
      return [...type.fields.map((field) => field.type), ...(type.rest ? [type.rest] : [])];
    case 'array':
      return [...type.prefix, type.rest];
    case 'union':
    case 'intersection':
      return type.members;
    case 'noted':
      return [type.type];
    case 'recursive':
      return type.body ? [type.body] : [];
    default:
      return [];
  }
}

const ids = (types: readonly Type[]) => types.map(({ id }) => id).join();

/** Equal for equal shapes of one kind. */
function keyOf(shape: Shape): string {
  switch (shape.kind) {
    case 'literal':
      return JSON.stringify(shape.value);
    case 'object': {
      const fields = shape.fields.map(({ name, type, required, note }) => [name, type.id, required, note]);
      return `${shape.rest?.id} ${shape.listed} ${JSON.stringify(fields)}`;
    }
    case 'array':
      return `${ids(shape.prefix)} ${shape.rest.id} ${shape.minItems}`;
    case 'union':
    case 'intersection':
      return ids(shape.members);
    case 'noted':
      return `${shape.type.id} ${shape.note}`;
    case 'recursive':
      return shape.key;
    default:
      return '';
  }
}

export class TypeTable {
  /** What the schemas call a type, should it need a name. */
  readonly hints = new Map<Type, string>();
  readonly #types = new Map<string, Type>();

  of(shape: Shape): Type {
    const key = `${shape.kind} ${keyOf(shape)}`;
    let type = this.#types.get(key);
    if (!type) {
      type = { ...shape, id: this.#types.size };
      this.#types.set(key, type);
    }
    return type;
  }

  noted(type: Type, note: string): Type {
    return note === '' || type === NEVER ? type : this.of({ kind: 'noted', type, note });
  }

  union(types: readonly Type[]): Type {
    const all = new Set(types.flatMap((type) => (type.kind === 'union' ? type.members : [type])));
    if (all.has(ANY)) return ANY;
    const primitives = new Set<string>([...all].map((type) => type.kind));
    const members = [...all].filter(
      (type) =>
        type !== NEVER && !(type.kind === 'literal' && type.value !== null && primitives.has(typeof type.value)),
    );
    return members.length > 1 ? this.of({ kind: 'union', members }) : (members[0] ?? NEVER);
  }

  hint(type: Type, name: string | undefined): void {
    if (name && !this.hints.has(type)) this.hints.set(type, name);
  }
}
