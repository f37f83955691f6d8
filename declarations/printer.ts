// Prints types as TypeScript. A type gets a declaration of its own if it is a tool's input or output, if it is
// recursive, or if it is long and used more than once. Other types are printed inline.
import { joinComments } from './comments.js';
import { findConstraints, mergeConstraints, stripMarkers, toMarker } from './constraints.js';
import { findInheritedFields, isInheritedName } from './inherited-names.js';
import { reserveName, toBaseName, toPlaceholder } from './names.js';
import { prependComment, printBlock, printPropertyKey, quote } from './syntax.js';
import {
  ANY,
  type ArrayType,
  type Field,
  listChildTypes,
  NEVER,
  type ObjectType,
  stripComments,
  type Type,
  type TypeTable,
} from './types.js';

/** A repeated type that is shorter than this is easier to read inline than under a name. */
const MIN_NAMED_LENGTH = 50;
const MAX_ONE_LINE_LENGTH = 100;

/**
 * The type of any object that is not an array. The index signature alone would accept an array, and with `unknown` in
 * place of `any` it would refuse a value whose type is an interface.
 */
const ANY_OBJECT = '{ [key: string]: any; [Symbol.iterator]?: never }';

const isAnyObject = (type: Type) => type.kind === 'object' && type.fields.length === 0 && (type.rest ?? ANY) === ANY;

/** A tool's input or output type, and the name to declare it under. */
export interface RootType {
  readonly name: string;
  readonly type: Type;
}

/** A type's text and its comment. They are kept apart because the caller decides where the comment goes. */
interface PrintedType {
  readonly text: string;
  readonly comment: string;
  /** True if the text needs parentheses inside an array or an intersection. */
  readonly needsParentheses?: boolean;
}

const inlineComment = ({ comment, text }: PrintedType) => prependComment(comment, text, ' ');
const parenthesize = ({ text, needsParentheses }: PrintedType) => (needsParentheses ? `(${text})` : text);

/** Returns the declarations of the roots and of every other type that gets a name, by name. None gets one of `otherNames`. */
export function printTypes(
  roots: readonly RootType[],
  table: TypeTable,
  otherNames: Iterable<string>,
): Map<string, string> {
  const declarations = new Map<string, string>();
  const takenNames = new Set([...roots.map((root) => root.name), ...otherNames]);
  const useCounts = countUses(roots);
  const inheritedFields = findInheritedFields(useCounts.keys());
  // An added field repeats the type of its object's index signature.
  for (const { type } of [...inheritedFields.values()].flat()) useCounts.set(type, (useCounts.get(type) ?? 0) + 1);
  const cache = new Map<Type, PrintedType>();
  // The list is reversed so that, where several roots have the same type, the first one's name is kept.
  const rootNames = new Map(roots.toReversed().map((root) => [root.type, root.name]));
  // A shared type keeps the name that its schema has, and is not named after one of the tools that use it.
  for (const type of table.sharedTypes.values()) rootNames.delete(type);

  function addDeclaration(name: string, type: Type, { text, comment }: PrintedType): void {
    const isInterface = stripComments(type).kind === 'object' && text.startsWith('{');
    const code = isInterface ? `interface ${toPlaceholder(name)} ${text}` : `type ${toPlaceholder(name)} = ${text};`;
    declarations.set(name, prependComment(comment, code));
  }

  /** Shared types are printed from this queue, because their chains of references could overflow the stack. */
  const queue: (() => void)[] = [];

  let anyObjectName: string | undefined;
  function declareAnyObject(): string {
    anyObjectName ??= reserveName(takenNames, 'ObjectShape');
    declarations.set(anyObjectName, `interface ${toPlaceholder(anyObjectName)} ${ANY_OBJECT}`);
    return anyObjectName;
  }

  /**
   * Prints a use of a type, either as its name or inline. `fallbackName` is the name of the nearest field or root. A
   * type is named after it if the schema suggests nothing better.
   */
  function print(type: Type, fallbackName: string): PrintedType {
    const cached = cache.get(type);
    if (cached) return cached;
    const chooseName = () =>
      rootNames.get(type) ??
      reserveName(takenNames, `${toBaseName(table.suggestedNames.get(type) ?? fallbackName)}Shape`);
    const referByName = (name: string) => {
      const reference = { text: toPlaceholder(name), comment: '' };
      cache.set(type, reference);
      return reference;
    };

    if (isAnyObject(type) && !inheritedFields.has(type)) return referByName(declareAnyObject());
    if (type.kind === 'recursive') {
      const name = chooseName();
      const reference = referByName(name);
      const body = type.body ?? ANY;
      const declare = () => addDeclaration(name, body, printInline(body, fallbackName));
      if (type.isShared) queue.push(declare);
      else declare();
      return reference;
    }
    const inline = printInline(type, fallbackName);
    // A recursive type inside this one may have led back here, and so printed this type already.
    const cachedDuringRecursion = cache.get(type);
    if (cachedDuringRecursion) return cachedDuringRecursion;
    const needsName = (useCounts.get(type) ?? 0) > 1 && stripMarkers(inline.text).length >= MIN_NAMED_LENGTH;
    if (!needsName) {
      cache.set(type, inline);
      return inline;
    }
    const name = chooseName();
    addDeclaration(name, type, inline);
    return referByName(name);
  }

  /** Prints the structure of a type. The types inside it may still be printed by name. */
  function printInline(type: Type, fallbackName: string): PrintedType {
    switch (type.kind) {
      case 'literal':
        return { text: typeof type.value === 'string' ? quote(type.value) : String(type.value), comment: '' };
      case 'commented': {
        const inner = print(type.type, fallbackName);
        return { ...inner, comment: joinComments([type.comment, inner.comment]) };
      }
      case 'object':
        return { text: printObject(type, inheritedFields.get(type) ?? [], fallbackName), comment: '' };
      case 'array':
        return printArray(type, fallbackName);
      case 'union':
        return printUnion(type.members, fallbackName);
      case 'intersection': {
        const members = type.members.map((member) => print(member, fallbackName));
        return {
          text: members.map(parenthesize).join(' & '),
          comment: joinComments(members.map(({ comment }) => comment)),
          needsParentheses: true,
        };
      }
      case 'recursive':
        return print(type, fallbackName);
      default:
        return { text: type.kind, comment: '' };
    }
  }

  function printUnion(types: readonly Type[], fallbackName: string): PrintedType {
    const members = types.map((type) => print(type, fallbackName));
    const [first, ...others] = members.filter(({ text }) => text !== 'null');
    // In `T | null`, the comment on `T` describes the whole value, so it moves out in front.
    if (first && others.length === 0 && members.every((member) => member === first || member.comment === '')) {
      return { text: `${first.text} | null`, comment: first.comment, needsParentheses: true };
    }
    return { text: [...new Set(members.map(inlineComment))].join(' | '), comment: '', needsParentheses: true };
  }

  function printArray({ prefix, rest, minItems }: ArrayType, fallbackName: string): PrintedType {
    const restItem = print(rest, fallbackName);
    const comment = restItem.comment && `Each: ${restItem.comment}`;
    if (prefix.length === 0 && rest !== NEVER) return { text: `${parenthesize(restItem)}[]`, comment };
    const items = prefix.map((type, index) => {
      const item = print(type, fallbackName);
      return inlineComment(index < minItems ? item : { ...item, text: `${parenthesize(item)}?` });
    });
    if (rest !== NEVER) items.push(`...${parenthesize(restItem)}[]`);
    return { text: `[${items.join(', ')}]`, comment };
  }

  function printObject(
    { fields, rest, listsProperties }: ObjectType,
    addedFields: Field[],
    fallbackName: string,
  ): string {
    // An optional `never` field is left out of a closed object, which forbids that key anyway.
    const shownFields = fields
      .filter((field) => field.type !== NEVER || rest !== NEVER || field.required)
      .concat(addedFields);
    const members = shownFields.map((field, index) => printField(field, index === 0 && rest === undefined));
    const isOpen = rest ? rest !== NEVER : !listsProperties;
    // An object with no fields needs an index signature too, because `{}` would accept anything but null.
    if (isOpen || shownFields.length === addedFields.length)
      members.push(printIndexSignature(shownFields, rest ?? ANY, fallbackName));
    const line = members.join('; ');
    const fitsOnOneLine = !line.includes('\n') && stripMarkers(line).length <= MAX_ONE_LINE_LENGTH;
    return fitsOnOneLine ? `{ ${line} }` : printBlock(members.map((member) => `${member};`));
  }

  function printField(field: Field, isInOpenObject: boolean): string {
    const { comment } = print(field.type, field.name);
    const constraints = mergeConstraints(field.constraints, findConstraints(field.type));
    const marker = toMarker({ ...constraints, isInOpenObject: isInOpenObject || undefined });
    return prependComment(
      joinComments([field.comment, comment]),
      `${marker}${printPropertyKey(field.name)}${field.required ? '' : '?'}: ${printFieldType(field)}`,
    );
  }

  /**
   * Prints a field's type. An optional field with a name such as `constructor` also allows `Function`, because when a
   * script leaves that field out, TypeScript checks the method that every object inherits.
   */
  function printFieldType({ name, type, required }: Field): string {
    const { text } = print(type, name);
    return !required && isInheritedName(name) ? `${text} | Function` : text;
  }

  /** Prints `[key: string]: T`. TypeScript requires `T` to include the types of the named fields too. */
  function printIndexSignature(fields: readonly Field[], rest: Type, fallbackName: string): string {
    const { text, comment } = print(rest, fallbackName);
    const includedFields = stripComments(rest) === ANY ? [] : fields;
    const members = [text, ...includedFields.map(printFieldType)];
    if (includedFields.some((field) => !field.required)) members.push('undefined');
    return prependComment(comment, `[key: string]: ${[...new Set(members)].join(' | ')}`);
  }

  for (const { name, type } of roots) {
    const body = print(type, name);
    if (!declarations.has(name)) addDeclaration(name, type, body);
  }
  // The loop also runs what it adds.
  for (const declare of queue) declare();
  return declarations;
}

/** Counts the places in which each type is used. */
function countUses(roots: readonly RootType[]): Map<Type, number> {
  const useCounts = new Map<Type, number>();
  const queue = roots.map((root) => root.type);
  for (const type of queue) {
    const earlierUses = useCounts.get(type) ?? 0;
    useCounts.set(type, earlierUses + 1);
    if (earlierUses > 0) continue;
    for (const child of listChildTypes(type)) queue.push(child);
    // An index signature that is not `any` repeats the type of each field.
    if (type.kind === 'object' && type.rest && type.rest !== NEVER && stripComments(type.rest) !== ANY) {
      for (const field of type.fields) queue.push(field.type);
    }
  }
  return useCounts;
}
