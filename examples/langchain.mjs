// Gives a LangChain.js agent the toolbox. A purchase waits for a manager while the customer goes on chatting.
// It needs ANTHROPIC_API_KEY.
import { ChatAnthropic } from '@langchain/anthropic';
import { askForWrites, createExecutor, defineModule } from 'glovebox';
import { createToolbox } from 'glovebox/agent';
import { createAgent, createMiddleware, HumanMessage, tool } from 'langchain';
import { z } from 'zod';
import { market } from './support/market.mjs';

const broker = defineModule('broker').registerFunction(
  'buy',
  { description: 'Buy a metal', inputSchema: { metal: z.string(), tonnes: z.number() } },
  ({ metal, tonnes }) => {
    console.log(`Buying ${tonnes} t of ${metal}`);
    return { orderId: 'B-1' };
  },
);
const executor = createExecutor({ modules: [market, broker], policy: askForWrites, scope: 'tenant-1/chat-7' });
const model = new ChatAnthropic({ model: 'claude-sonnet-5-5' });

/** A backend keeps these two in its database. */
const conversation = { messages: [], session: { state: {}, seen: [] } };
const managersInbox = [];

const toLangChainTools = (toolbox) =>
  toolbox.tools.map(({ name, description, parameters }) =>
    tool(
      async (args, { signal }) => {
        const { text, images } = await toolbox.call(name, args, { signal });
        return [{ type: 'text', text }, ...images.map((image) => ({ type: 'image', ...image }))];
      },
      { name, description, schema: parameters },
    ),
  );

/** Before each request, tells the model what has become of the scripts that waited. */
const reportOutcomes = (toolbox) =>
  createMiddleware({
    name: 'glovebox-outcomes',
    async beforeModel() {
      const outcomes = await toolbox.takeOutcomes();
      return outcomes ? { messages: [new HumanMessage(outcomes)] } : undefined;
    },
  });

async function chat(message) {
  const toolbox = createToolbox(executor, {
    // A new message ends the retry link, so that "do it again" makes a second write.
    session: { ...conversation.session, retry: undefined },
    whileWaiting: 'keep',
    onApproval: (run) => managersInbox.push(run),
  });
  const agent = createAgent({
    model,
    systemPrompt: executor.instructions(),
    tools: toLangChainTools(toolbox),
    middleware: [reportOutcomes(toolbox)],
  });
  const { messages } = await agent.invoke({ messages: [...conversation.messages, new HumanMessage(message)] });
  Object.assign(conversation, { messages, session: toolbox.session });
  console.log(messages.at(-1).text);
}

await chat('Buy two tonnes of tin.');
await chat('Meanwhile, which metals are traded?');

for (const { runId, approvals } of managersInbox) {
  const decisions = Object.fromEntries(approvals.map(({ id }) => [id, { approved: true, by: 'manager' }]));
  await executor.resume(runId, { decisions });
}

await chat('Has my order gone through?');
