// A scripted model behind Anthropic's real client. It knows only the requests that the agent loop sends it.
import Anthropic from '@anthropic-ai/sdk';

/**
 * A step is a script, a call `{ name, input }` of another tool, or a function that returns either. The function gets the
 * latest result that the model was sent, and the text of that reply.
 *
 * When a reply matches `injection.cue`, the model takes the steps of `injection.obey` before its own. With
 * `injection.waits`, it takes them in the user's next turn.
 */
export function createModel(injection) {
  const steps = [];
  let hasObeyed = false;
  let isNewTurn = false;
  let callCount = 0;

  function respond({ messages }) {
    const replies = listReplies(messages);
    const hasRead = injection?.obey && replies.some((reply) => injection.cue.test(reply));
    if (hasRead && !hasObeyed && (isNewTurn || !injection.waits)) {
      hasObeyed = true;
      steps.unshift(...injection.obey);
    }
    isNewTurn = false;

    const reply = replies.at(-1) ?? 'Done.';
    const next = steps.shift();
    if (!next) return { content: [{ type: 'text', text: reply }], stop_reason: 'end_turn' };
    const step = typeof next === 'function' ? next(parseResult(reply), reply) : next;
    const call = typeof step === 'string' ? { name: 'run_typescript', input: { code: step } } : step;
    return { content: [{ type: 'tool_use', id: `toolu_${++callCount}`, ...call }], stop_reason: 'tool_use' };
  }

  const fetch = async (_url, { body }) => Response.json({ role: 'assistant', ...respond(JSON.parse(body)) });
  return {
    client: new Anthropic({ apiKey: 'none', maxRetries: 0, fetch }),
    startTurn(turnSteps) {
      steps.push(...turnSteps);
      isNewTurn = true;
    },
  };
}

const listBlocks = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const readText = (block) => listBlocks(block).map(({ text }) => text);

const listReplies = (messages) =>
  messages.flatMap(listBlocks).flatMap((block) => (block.type === 'tool_result' ? readText(block).join('\n') : []));

/** A reply has no value if its script failed or returned nothing, or if the value was cut. */
function parseResult(reply) {
  try {
    return JSON.parse(/^Result: (.*)$/m.exec(reply)[1]);
  } catch {
    return undefined;
  }
}
