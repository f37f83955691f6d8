// Tests the text that a model reads after a run. It uses the Anthropic adapter, which adds the least to that text.
import fc from 'fast-check';
import { createTools } from 'glovebox/anthropic';
import { describe, expect, it } from 'vitest';
import { formatResult } from '../../src/agent/format-result.js';
import { createOffice, PNG, send } from './office.js';

/** Runs a script and returns the reply. It also checks that the reply does not contain the run's id. */
async function read(code, options) {
  const { item, run } = await createTools(createOffice().executor, options).answer({
    id: 't',
    name: 'run_typescript',
    input: { code },
  });
  const [{ text }, ...images] = item.content;
  expect(text).not.toContain(run.runId);
  return { text, images, run };
}

describe('what the model reads', () => {
  it('is only the value when a script only read', async () => {
    expect((await read('return { n: await modules.office.count() }')).text).toBe('Result: {"n":0}');
    expect((await read('return null')).text).toBe('Result: null');
  });

  it('has the error with its position, the logs, the writes and the calls that failed', async () => {
    const { text } = await read(
      [
        send('ann'),
        send('nobody'),
        `${send('slow')}.catch(() => {})`,
        "console.warn('hm')",
        "throw new Error('oops')",
      ].join(';\n'),
    );
    expect(text).toMatchInlineSnapshot(`
      "Error (runtime) at line 5:7: Error: oops

      Logs:
      [warn] hm

      Types of the results, for tools that declare none:
      - modules['office']['send']: { success: true; number: number; subject: string }

      Writes:
      - modules['office']['send']({"to":"ann","subject":"Hello"}): done
      - modules['office']['send']({"to":"slow","subject":"Hello"}): unknown (it may or may not have happened): send timed out

      Calls that did not succeed:
      - modules['office']['send']({"to":"nobody","subject":"Hello"}): said success: false: No such person"
    `);
  });

  it('says that a script returned nothing, with the calls that it made', async () => {
    expect((await read('const n = await modules.office.count();')).text).toBe(
      "The script finished and returned nothing.\n\nCalls:\n- modules['office']['count']({}): ok",
    );
    expect((await read('const n = 1;')).text).toBe('The script finished and returned nothing. It made no calls.');
  });

  it('has the warnings', async () => {
    expect((await read('setTimeout(() => {}, 5000); return 1')).text).toContain('Warnings:\n- timers_dropped');
  });

  it('is truncated to its limit, says so, and keeps both ends and every write', async () => {
    const { text } = await read(
      `${send('ann')}; ${send('nobody')}; console.log('x'.repeat(1e5) + 'LAST'); return 'FIRST' + '😀'.repeat(1e5)`,
      { maxResultChars: 2000 },
    );
    expect(text.length).toBeLessThanOrEqual(2000);
    expect(text).toMatch(/FIRST.*characters were cut.*LAST.*1 call: done.*"nobody".*: No such person/s);
    expect(text.isWellFormed()).toBe(true);
  });

  it('counts the writes that there is no room to list', async () => {
    const { text } = await read(
      `for (let n = 0; n < 500; n++) await modules.office.send({ to: 'p' + n }); ${send('slow')}`,
    );
    const [, more] = /(\d+) more \(details cut\): done/.exec(text);
    expect(text.match(/\): done/g).length - 1 + Number(more)).toBe(500);
    expect(text).toMatch(/"slow".*: unknown/);
    expect(text.length).toBeLessThanOrEqual(20_000);
  });

  it('shows images by their real type, and names the attachments that it cannot show', async () => {
    const blocks = [
      { type: 'image', mimeType: 'image/jpeg', data: PNG },
      { type: 'resource', resource: { uri: 'a:b', blob: PNG } },
      { type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg/>') },
      { type: 'audio', mimeType: 'audio/wav', data: 'AAAA' },
    ];
    const { text, images } = await read(`await modules.office.attach({ blocks: ${JSON.stringify(blocks)} }); return 1`);
    expect(images.map(({ source }) => source.media_type)).toEqual(['image/png', 'image/png']);
    expect(text).toContain('not shown to you: 2 (image/svg+xml, audio/wav)');
  });

  it('shows at most eight images', async () => {
    const { text, images } = await read('for (let n = 0; n < 10; n++) await modules.office.photo(); return 1');
    expect([images.length, text]).toEqual([8, expect.stringContaining('not shown to you: 2')]);
  });

  it('is always well-formed, within its limit, and accounts for every write', async () => {
    const { run } = await read(send('ann'));
    const text = fc
      .tuple(fc.string({ unit: fc.constantFrom('a', '\n', '😀', '\ud83d', '\udc00') }), fc.nat(500))
      .map(([unit, times]) => unit.repeat(times));
    const results = fc.record({
      value: text,
      logs: fc.array(fc.record({ level: fc.constant('log'), message: text })),
      warnings: fc.array(fc.record({ code: fc.constant('doubt'), message: text })),
      calls: fc.array(
        text.map((input) => ({ ...run.calls[0], input })),
        { maxLength: 100, size: 'max' },
      ),
    });
    fc.assert(
      fc.property(results, fc.integer({ min: 2000, max: 30_000 }), (fields, maxChars) => {
        const { text } = formatResult({ ...run, ...fields }, maxChars);
        const counts = [...text.matchAll(/^- modules.*?(?:, (\d+) (?:more )?\(details cut)?\): done$/gm)];
        expect(counts.reduce((sum, [, count = 1]) => sum + Number(count), 0)).toBe(fields.calls.length);
        expect(text.isWellFormed()).toBe(true);
        expect(text.length).toBeLessThanOrEqual(maxChars);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
