// Serves an executor over MCP, so that the model of any MCP client can run scripts against the executor's modules.
import { Server, type Tool } from '@modelcontextprotocol/server';
import type { AttachedFile } from '../../agent/attached-files.js';
import type { Session } from '../../agent/session.js';
import { RUN_TYPESCRIPT, SEARCH_MODULES } from '../../agent/tool-definitions.js';
import { TOOLBOX_OPTION_CHECKS, Toolbox, type ToolboxOptions } from '../../agent/toolbox.js';
import type { Executor, RunOptions } from '../../executor.js';
import { checkOptions, is, type OptionChecks } from '../../util/check-options.js';
import { callSafely } from '../../util/safe-callback.js';
import { PACKAGE_INFO } from '../constants.js';
import { buildRunDescription } from './description.js';
import { ANSWER_TIMEOUT_MS, canElicit, type SendForm } from './elicitation.js';
import { answerToolCall } from './tool-call.js';
import { toCallToolResult } from './tool-result.js';

export interface GatewayOptions extends ToolboxOptions {
  /**
   * Called with the session after each script. If you create a gateway for each request, store the session and pass it
   * to the next gateway.
   */
  onSession?: ((session: Session) => unknown) | undefined;
  onEvent?: RunOptions['onEvent'];
}

const GATEWAY_CHECKS: OptionChecks<GatewayOptions> = {
  ...TOOLBOX_OPTION_CHECKS,
  onSession: is.function,
  onEvent: is.function,
};

/** Creates an SDK server for one conversation. You can connect it to any transport. */
export function createGateway(executor: Executor, options: GatewayOptions = {}): Server {
  checkOptions('The options argument of createGateway', options, GATEWAY_CHECKS);
  // Unless the host takes the files that scripts attach, they go to the client with the next result.
  const files: AttachedFile[] = [];
  const { onFile = (file: AttachedFile) => files.push(file) } = options;
  const toolbox = new Toolbox(executor, { ...options, onFile }, { spansConversations: true });
  const server = new Server(PACKAGE_INFO, { capabilities: { tools: { listChanged: true } } });

  server.setRequestHandler('tools/list', () => ({ tools: listGatewayTools(executor) }));
  server.setRequestHandler('tools/call', async ({ params }, request) => {
    const { signal } = request.mcpReq;
    const sendForm: SendForm = (form) =>
      request.mcpReq.send({ method: 'elicitation/create', params: form }, { signal, timeout: ANSWER_TIMEOUT_MS });
    const previousSession = toolbox.session;
    const { run, reply, questions } = await answerToolCall(toolbox, params, request, {
      // With 'keep', the host's own approver decides, so the client's user is not asked.
      asksClient: options.whileWaiting !== 'keep',
      sendForm: canElicit(server.getClientCapabilities()) ? sendForm : undefined,
      signal,
      onEvent: options.onEvent,
    });
    if (run || toolbox.session !== previousSession)
      await callSafely('onSession', () => options.onSession?.(toolbox.session));
    return questions ?? toCallToolResult(reply, files.splice(0));
  });
  return server;
}

/** Lists the gateway's two tools. The search tool is always offered, because some clients truncate descriptions. */
export function listGatewayTools(executor: Executor): Tool[] {
  return [
    {
      name: RUN_TYPESCRIPT.name,
      description: buildRunDescription(executor),
      inputSchema: RUN_TYPESCRIPT.parameters,
    },
    {
      name: SEARCH_MODULES.name,
      description: SEARCH_MODULES.description,
      inputSchema: SEARCH_MODULES.parameters,
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
  ];
}
