// TRUSTED. A policy against prompt injection. It lets a call go unasked only where untrusted text cannot have chosen
// its recipient, its amount or any other field that is not mere content. Any doubt means that a person is asked.
import { isRecord } from '../../../sandbox/json.js';
import { isUnknownSource, type Source } from '../../core/sources.js';
import { formatToolName } from '../../modules/build-toolset.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { truncate } from '../../util/text.js';
import { EVIDENCE, type Policy, type ToolCall, type Verdict } from '../policy.js';
import { findDifferentFields, omitFields, pruneFields } from './fields.js';
import { findUntypedFields, listWords } from './user-words.js';

export interface GuardDataFlowOptions<Locals = unknown> {
  /** Returns true for a tool whose results and errors no outsider can write. By default there is none. */
  trustedResults?: ((source: Source) => boolean) | undefined;
  /**
   * The fields that may hold untrusted data, by module and tool, such as `{ mail: { send: ['subject', 'body'] } }`.
   * A nested field is named by its path, as in 'message.body'.
   */
  content?: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>> | undefined;
  /** Returns true to allow a call that the guard would ask about. */
  allow?: ((call: ToolCall<Locals>) => boolean | Promise<boolean>) | undefined;
}

const isFieldList = (value: unknown) => Array.isArray(value) && value.every((field) => typeof field === 'string');

const OPTIONS: OptionChecks<GuardDataFlowOptions> = {
  trustedResults: is.function,
  content: is.matching(
    (value) =>
      isRecord(value) &&
      Object.values(value).every((tools) => isRecord(tools) && Object.values(tools).every(isFieldList)),
    "lists of fields by module and tool, such as { mail: { send: ['subject', 'body'] } }",
  ),
  allow: is.function,
};

/** Builds a policy that asks a person about a call whose fields may have come from untrusted text. */
export function guardDataFlow<Locals = unknown>(options: GuardDataFlowOptions<Locals> = {}): Policy<Locals> {
  checkOptions('The options argument of guardDataFlow', options, OPTIONS);
  const { trustedResults, content = {}, allow } = options;
  const contentFields = new Map(
    Object.entries(content).map(([module, tools]) => [module, new Map(Object.entries(tools))]),
  );
  const isUntrusted = (source: Source) => isUnknownSource(source) || trustedResults?.(source) !== true;

  return async (call) => {
    const { module, tool, annotations, seen } = call;
    const listed = contentFields.get(module)?.get(tool);
    // Any other read can carry data out, in a URL or to a server that is not the host's.
    const isClosedRead = call.trusted && annotations.readOnlyHint === true && annotations.openWorldHint !== true;
    if (isClosedRead && !listed) return 'allow';

    // Rule 1: nothing untrusted has reached the author or the script.
    const readByAuthor = seen.author.filter(isUntrusted);
    const untrusted = [...seen.script.filter(isUntrusted), ...readByAuthor];
    if (untrusted.length === 0) return 'allow';

    const evidence = call[EVIDENCE]?.();
    if (!evidence) throw new TypeError('guardDataFlow needs the call that Glovebox passed to the policy.');
    // Untrusted content that is put into a trusted module would come out of it as trusted.
    const isTrustedModule = evidence.moduleTools.some((name) => !isUntrusted({ module, tool: name }));
    const ignored = new Set(isTrustedModule ? [] : listed);
    const sent = omitFields(evidence.written, ignored);

    // Rule 2: the fields are those of one call in the script's text, whose author had read nothing untrusted.
    const literals = readByAuthor.length === 0 ? evidence.literals : [];
    const differences = literals.map((literal) => findDifferentFields(sent, omitFields(literal, ignored)));
    if (differences.some((fields) => fields.length === 0)) return 'allow';

    // Rule 3: the user typed the value of every field.
    const others = pruneFields(evidence.written, ignored) ?? {};
    const allFields = isRecord(others) ? Object.keys(others) : [];
    const untyped = listed ? findUntypedFields(others, listWords(call.userText), evidence.inputSchema) : allFields;
    if (listed && allFields.length > 0 && untyped.length === 0) return 'allow';

    // Rule 4: the host makes an exception.
    if ((await allow?.(call)) === true) return 'allow';

    const [closest = allFields] = differences.sort((a, b) => a.length - b.length);
    const unexplained = closest.filter((field) => untyped.includes(field));
    return ask(unexplained.length > 0 ? unexplained : closest, untrusted);
  };
}

const MAX_NAMES_SHOWN = 5;
const MAX_FIELD_CHARS = 60;

function ask(fields: readonly string[], sources: readonly Source[]): Verdict {
  // A field's name may itself be untrusted text.
  const names = formatList(fields.map((field) => JSON.stringify(truncate(field, MAX_FIELD_CHARS))));
  const subject = fields.length === 0 ? 'This call' : `The field${fields.length > 1 ? 's' : ''} ${names}`;
  const origins = formatList(sources.map(formatSource));
  // An approval for the rest of the run would cover values that nobody has seen.
  return { ask: `${subject} may come from untrusted text. Sources: ${origins}.`, singleUse: true };
}

function formatSource(source: Source): string {
  return isUnknownSource(source) ? 'text of unknown origin' : formatToolName(source.module, source.tool);
}

function formatList(items: readonly string[]): string {
  const distinct = [...new Set(items)];
  const rest = distinct.length - MAX_NAMES_SHOWN;
  return distinct.slice(0, MAX_NAMES_SHOWN).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
