// Tests the limits on the size of images: for each format, across requests, and on each route to a model.
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import { askForWrites } from 'glovebox';
import { createGateway } from 'glovebox/mcp';
import { createTools } from 'glovebox/openai';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Toolbox } from '../../src/agent/toolbox.js';
import { attach, createOffice, createPng, omitSeen, PNG, send } from './office.js';

const LARGE = createPng(2880, 1800);
const fromHex = (hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex').toString('base64');

describe('the size of an image', () => {
  // Each header says 9,000 (0x2328) by 16 px. WebP stores each side less one.
  it.each([
    ['JPEG', 'ffd8 ffe0 0004 0000 ffc0 000b 08 0010 2328 01 011100'],
    ['GIF', '474946383961 2823 1000 000000'],
    ['WebP', '52494646 16000000 57454250 56503858 0a000000 00000000 272300 0f0000'],
  ])('is read from a %s', async (_format, header) => {
    const { reply } = await new Toolbox(createOffice().executor).execute({ code: attach(fromHex(header)) });
    expect(reply).toMatchObject({ images: [], text: expect.stringContaining('a side of 9000 px') });
  });

  it('is limited by the images of earlier requests, also after a retry link has ended', async () => {
    const { executor } = createOffice();
    const first = new Toolbox(executor, { session: { state: {}, images: { count: 18, hasLarge: false } } });
    await first.execute({ code: attach(LARGE) });
    await executor.discard((await first.execute({ code: 'throw new Error()' })).run.runId);
    const second = new Toolbox(executor, { session: JSON.parse(JSON.stringify(first.session)) });
    const { reply } = await second.execute({ code: attach(PNG, PNG) });
    expect([reply.images.length, second.session.images]).toEqual([1, { count: 20, hasLarge: true }]);
  });

  it('is counted once for a script that pauses on the way', async () => {
    const toolbox = new Toolbox(createOffice({ policy: askForWrites }).executor);
    const decide = ([{ id }]) => ({ [id]: { approved: true } });
    await toolbox.execute({ code: `await modules.office.photo(); ${send('ann')}; ${send('bob')}` }, { decide });
    expect(toolbox.session.images).toEqual({ count: 1, hasLarge: false });
  });

  /** Returns a function that runs a script through a new gateway, and returns the result's content. */
  async function openGateway(options) {
    const [clientSide, serverSide] = InMemoryTransport.createLinkedPair();
    await createGateway(createOffice().executor, options).connect(serverSide);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(clientSide);
    onTestFinished(() => client.close());
    return async (code) => (await client.callTool({ name: 'run_typescript', arguments: { code } })).content;
  }

  it('is limited by the MCP gateway', async () => {
    const run = await openGateway();
    const content = await run(attach(createPng(1200, 11_000), LARGE));
    expect(content).toMatchObject([{ text: expect.stringContaining('11000 px') }, { data: LARGE }]);
  });

  it('never makes the gateway leave out a small one, since its client may be in a new conversation', async () => {
    const run = await openGateway({ session: { state: {}, images: { count: 19, hasLarge: false } } });
    expect(await run(attach(LARGE, PNG))).toMatchObject([{}, { data: LARGE }, { data: PNG }]);
    expect(await run(attach(LARGE, PNG))).toMatchObject([{ text: expect.stringContaining('2880 px') }, { data: PNG }]);
  });

  it("is not limited for OpenAI's models", async () => {
    const glovebox = createTools(createOffice().executor);
    const code = attach(createPng(1200, 11_000));
    const { item } = await glovebox.answer({
      call_id: 'c',
      name: 'run_typescript',
      arguments: JSON.stringify({ code }),
    });
    expect([item.output[1].type, omitSeen(glovebox.session)]).toEqual(['input_image', { state: {} }]);
  });
});
