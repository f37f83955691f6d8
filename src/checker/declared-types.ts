// Reduces TypeScript's types to the few forms that the check needs. A type is resolved when it is first used.
import type * as TS from 'typescript';
import type { Constraints } from '../../declarations/index.js';
import { once } from '../util/memoize.js';
import { ts } from './toolchain.js';

export type Literal = string | number | boolean;
export type PrimitiveKind = 'string' | 'number' | 'boolean' | 'bigint' | 'null' | 'undefined';

export type DeclaredType = { kind: 'unknown' } | { kind: PrimitiveKind; literal?: Literal } | WrapperType | ObjectType;

export interface WrapperType {
  kind: 'array' | 'promise';
  /** The type of the array's elements, or of the promise's result. */
  items: TypeRef;
}

export interface ObjectType {
  kind: 'object';
  fields: Pick<ReadonlyMap<string, TypeRef>, 'get' | 'has' | 'keys'>;
  /** The type of any other key, from an index signature. */
  rest?: TypeRef | undefined;
  /** For a function, the types of its first parameter and of its result. */
  call?: { input: TypeRef | undefined; result: TypeRef } | undefined;
  /** The declaration of this type. */
  node?: TS.Node | undefined;
}

/** A lazy reference to the type of a field, a parameter, a result or an array's elements. */
export interface TypeRef {
  /** Returns the members of a union type, or else a list of one type. */
  resolve(): readonly DeclaredType[];
  optional?: boolean;
  /** The format and bounds of a tool's field. */
  constraints?: Constraints | undefined;
  /** The declaration of the field or parameter that has this type. */
  node?: TS.Node | undefined;
}

type FindConstraints = (field: TS.Node) => Constraints | undefined;

export class TypeReader {
  readonly #findConstraints: FindConstraints | undefined;
  readonly #checker: TS.TypeChecker;
  readonly #objects = new Map<TS.Type, DeclaredType>();

  constructor(checker: TS.TypeChecker, findConstraints?: FindConstraints) {
    this.#checker = checker;
    this.#findConstraints = findConstraints;
  }

  readSymbol(symbol: TS.Symbol): TypeRef {
    const typeRef = this.#createRef(() => [this.#checker.getTypeOfSymbol(symbol)], symbol.valueDeclaration);
    const constraints = typeRef.node && this.#findConstraints?.(typeRef.node);
    return { ...typeRef, constraints, optional: (symbol.flags & ts.SymbolFlags.Optional) !== 0 };
  }

  readObject(type: TS.Type): ObjectType {
    const checker = this.#checker;
    const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    const [parameter] = signatures[0]?.parameters ?? [];
    const rest = type.getStringIndexType();
    // A member whose key is a symbol has only an internal name, such as `__@iterator@12`, which no message should show.
    const named = type.getProperties().filter(({ escapedName }) => !String(escapedName).startsWith('__@'));
    return {
      kind: 'object',
      fields: new Map(named.map((symbol) => [symbol.name, this.readSymbol(symbol)])),
      rest: rest && this.#createRef(() => [rest]),
      call: signatures[0] && {
        input: parameter && this.readSymbol(parameter),
        result: this.#createRef(() => signatures.map((signature) => checker.getReturnTypeOfSignature(signature))),
      },
      node: (type.aliasSymbol ?? type.getSymbol())?.declarations?.[0],
    };
  }

  #createRef(getTypes: () => TS.Type[], node?: TS.Node): TypeRef {
    const resolve = () =>
      getTypes()
        .flatMap((type) => (type.isUnion() ? type.types : type))
        .filter((type) => !(type.flags & ts.TypeFlags.Never))
        .map((type) => this.#readType(type));
    return { resolve: once(resolve), node };
  }

  #readType(type: TS.Type): DeclaredType {
    const checker = this.#checker;
    const hasFlags = (flags: TS.TypeFlags) => (type.flags & flags) !== 0;
    if (type.isStringLiteral()) return { kind: 'string', literal: type.value };
    if (type.isNumberLiteral()) return { kind: 'number', literal: type.value };
    if (hasFlags(ts.TypeFlags.BooleanLiteral)) {
      return { kind: 'boolean', literal: checker.typeToString(type) === 'true' };
    }
    if (hasFlags(ts.TypeFlags.StringLike)) return { kind: 'string' };
    if (hasFlags(ts.TypeFlags.Number)) return { kind: 'number' };
    if (hasFlags(ts.TypeFlags.BigIntLike)) return { kind: 'bigint' };
    if (hasFlags(ts.TypeFlags.Null)) return { kind: 'null' };
    if (hasFlags(ts.TypeFlags.VoidLike)) return { kind: 'undefined' };

    const isObject = (part: TS.Type) => (part.flags & ts.TypeFlags.Object) !== 0;
    const isPlain = (part: TS.Type) => isObject(part) && !checker.isArrayLikeType(part);
    if (!(type.isIntersection() ? type.types.every(isPlain) : isObject(type))) return { kind: 'unknown' };
    // Each TypeScript type maps to one object, so that a walk over a recursive type can tell where it has been.
    const declared = this.#objects.get(type) ?? this.#readCompound(type);
    this.#objects.set(type, declared);
    return declared;
  }

  #readCompound(type: TS.Type): DeclaredType {
    const checker = this.#checker;
    const items = this.#createRef(() => [...checker.getTypeArguments(type as TS.TypeReference)]);
    if (checker.isArrayType(type) || checker.isTupleType(type)) return { kind: 'array', items };
    const symbol = type.getSymbol();
    if (symbol?.name === 'Promise' && symbol.valueDeclaration) return { kind: 'promise', items };
    return this.readObject(type);
  }
}

export const getTypeLiteral = (type: DeclaredType) => ('literal' in type ? type.literal : undefined);

export const resolveField = (type: DeclaredType, name: string) =>
  (type.kind === 'object' && type.fields.get(name)?.resolve()) || [];

/** Whether a type is the successful result of a tool that has no output schema: `success: true`, and anything else. */
export function isUntypedResult(type: DeclaredType | undefined): boolean {
  if (type?.kind !== 'object' || !isAny(type.rest)) return false;
  const [success, other] = resolveField(type, 'success');
  const isSuccess = success !== undefined && getTypeLiteral(success) === true && !other;
  return isSuccess && [...type.fields.keys()].every((name) => name === 'success' || isAny(type.fields.get(name)));
}

export const isAny = (typeRef: TypeRef | undefined) =>
  typeRef?.resolve().some(({ kind }) => kind === 'unknown') ?? false;

/** Whether an object's schema allows other fields than those that it lists, although its type does not show them. */
export function allowsUnlistedFields({ fields }: ObjectType): boolean {
  return [...fields.keys()].some((name) => fields.get(name)?.constraints?.isInOpenObject);
}

/** Returns the fields that may tell the members of a union apart: those that hold only literals in every member. */
export function findDiscriminants(members: readonly DeclaredType[]): string[] {
  const [first, second] = members;
  if (first?.kind !== 'object' || !second) return [];
  const areLiterals = (types: readonly DeclaredType[]) => types.length > 0 && types.every((type) => 'literal' in type);
  return [...first.fields.keys()].filter((name) => members.every((member) => areLiterals(resolveField(member, name))));
}

const getPrinter = once(() => ts.createPrinter({ removeComments: true }));

/** Prints a declaration on one line, without its comments. */
export function printDeclaration({ node }: { node?: TS.Node | undefined }): string | undefined {
  if (!node) return undefined;
  const field = ts.findAncestor(node, (outer) => !ts.isTypeNode(outer)) ?? node;
  const text = getPrinter().printNode(ts.EmitHint.Unspecified, field, field.getSourceFile());
  return text.replace(/\n\s*/g, ' ');
}
