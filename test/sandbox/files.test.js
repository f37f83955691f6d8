import { askForWrites, createExecutor } from 'glovebox';
import { describe, expect, test } from 'vitest';
import { approveAll, evaluate, office, run } from '../support/scripts.js';

describe('csv', () => {
  const parse = (text, options) => evaluate('csv.parse(state.text, state.options)', { state: { text, options } });
  const stringify = (rows, options) =>
    evaluate('csv.stringify(state.rows, state.options)', { state: { rows, options } });

  test.each([
    'id,note\n007,"a, ""b""\nc"\n2,',
    '\ufeffid,note\r\n007,"a, ""b""\r\nc"\r\n2\r\n\r\n',
    'id;note\r007;"a, ""b""\nc"\r\n2;\n',
    'id\tnote\n007\t"a, ""b""\nc"\n2\t\n',
    '\ufeffsep=|\r\nid|note\r\n007|"a, ""b""\nc"\r\n2|',
    '\n id , note,\n007,"a, ""b""\nc",,\n  \n2,,\n,,\n',
  ])('parses %j', async (text) => {
    expect(await parse(text)).toEqual([
      { id: '007', note: 'a, "b"\nc' },
      { id: '2', note: '' },
    ]);
  });

  test('keeps both of two columns with one name, and reads a file with no header', async () => {
    expect(await parse('a,a\n1,2')).toEqual([{ a: '1', a_1: '2' }]);
    expect(await parse('1|2', { header: false, delimiter: '|' })).toEqual([['1', '2']]);
    expect(await parse('')).toEqual([]);
  });

  test('takes the delimiter from the header, whatever the other rows have', async () => {
    expect(await parse('a;b\n1,5;2,5\n3,5;4,5')).toEqual([
      { a: '1,5', b: '2,5' },
      { a: '3,5', b: '4,5' },
    ]);
    expect(await parse('a;b\n1')).toEqual([{ a: '1', b: '' }]);
    expect(await parse('a\nx;y')).toEqual([{ a: 'x;y' }]);
  });

  test('keeps the values of a column with any name', async () => {
    const values = await evaluate(`Object.entries(csv.parse(',__proto__,a,a,a_1\\n0,1,2,3,4')[0]).join(' ')`);
    expect(values).toBe(',0 __proto__,1 a,2 a_2,3 a_1,4');
  });

  test('keeps the column of a field that is undefined', async () => {
    const code = `const rows = [{ a: undefined, b: 1 }]; [csv.stringify(rows), csv.stringify(rows, { columns: ['b', 'a'] })]`;
    expect(await evaluate(code)).toEqual(['a,b\r\n,1', 'b,a\r\n1,']);
  });

  test('writes a byte order mark if asked, and it reaches the file', async () => {
    const code = `attach({ name: 'a.csv', mimeType: 'text/csv', data: csv.stringify([['é']], { bom: true }) })`;
    const { attachments } = await run(code);
    expect(Buffer.from(attachments[0].data, 'base64').toString('hex')).toBe('efbbbfc3a9');
  });

  test('writes every field of every row, or the columns that are asked for', async () => {
    const rows = [
      { a: 1, b: null },
      { constructor: { d: [1] }, a: 'x,y' },
    ];
    expect(await stringify(rows)).toBe('a,b,constructor\r\n1,,\r\n"x,y",,"{""d"":[1]}"');
    expect(await stringify(rows, { columns: ['b', 'a'], delimiter: ';' })).toBe('b;a\r\n;1\r\n;x,y');
    expect(await stringify([[1, true]])).toBe('1,true');
    expect(await stringify([])).toBe('');
  });

  test('keeps formulas as text, in the header too, and negative numbers as numbers', async () => {
    const formulas = ['=1+1', '+A1', '-2+3', '@SUM(A1)', '\t=1', ' =1', '=a\nb', '＝1'];
    const text = await stringify([...formulas, -5, '-5.5'].map((cell) => ({ '=x': cell })));
    expect(text.split('\r\n')).toEqual([...['=x', ...formulas].map((cell) => `"'${cell}"`), '-5', '-5.5']);
  });

  test.each([
    [`csv.parse('a,b\\n1,2\\n1,2,3')`, 'row 3: Too many fields'],
    [`csv.parse('a,b\\n1,2\\n1,"2')`, 'row 3: Quoted field unterminated'],
    [`csv.parse('Report,,\\na,b,c\\n1,2,3')`, 'several columns without a name. If that is not the header'],
    [`csv.stringify([{ a: 1 }], ['a'])`, 'options as an object'],
    [`csv.stringify([{ a: 1 }], { columns: [{ key: 'a' }] })`, 'an array of names'],
    [`csv.stringify([{ a: 1 }], { delimiter: '"' })`, 'no quote or line break'],
    ['csv.parse({ result: "a" })', 'takes the text'],
    [`csv.stringify(['a'])`, 'takes an array of objects'],
    [`csv.stringify([{ name: 1 }], { columns: ['nmae'] })`, "no row has the column 'nmae'. The rows have: name."],
  ])('%s fails', async (code, message) => expect((await run(code)).error.message).toContain(message));
});

describe('attach', () => {
  test('adds each file once, though the run is replayed', async () => {
    const executor = createExecutor({ modules: [office().module], policy: askForWrites });
    const paused = await executor.run(`
      attach({ name: 'Été 1.csv', mimeType: 'text/csv; charset=utf-8', data: csv.stringify([{ é: 1 }]) });
      await modules.t.send(1);
      attach({ name: 'b.bin', mimeType: 'application/octet-stream', data: new Uint8Array([9, 0, 255]).subarray(1) });
      attach({ name: 'c.png', mimeType: 'image/png', data: 'AP8=', encoding: 'base64' });`);
    const { attachments } = await executor.resume(paused.runId, approveAll(paused));
    expect(attachments).toEqual([
      { type: 'file', callId: '', name: 'Été 1.csv', mimeType: 'text/csv; charset=utf-8', data: btoa('Ã©\r\n1') },
      { type: 'file', callId: '', name: 'b.bin', mimeType: 'application/octet-stream', data: 'AP8=' },
      { type: 'file', callId: '', name: 'c.png', mimeType: 'image/png', data: 'AP8=' },
    ]);
  });

  test.each([
    ...['../a', 'a\\b', '..', '', 'a\r\nb', 'a\u202etxt.exe'].map((name) => [{ name }, '`name`']),
    [{ mimeType: 'text/html\r\nSet-Cookie: a' }, '`mimeType`'],
    [{ data: [{ a: 1 }] }, '`data`'],
    [{ data: 'not base64!', encoding: 'base64' }, 'base64 text'],
  ])('refuses %j', async (fields, message) => {
    const { error, attachments } = await run('attach(state)', {
      state: { name: 'a', mimeType: 'a/b', data: '', ...fields },
    });
    expect([error.message, attachments]).toEqual([expect.stringContaining(message), []]);
  });

  test.each(["'é'.repeat(6000)", "''"])('stops at the limit, with files of %s', async (data) => {
    const code = `for (;;) attach({ name: 'a', mimeType: 'a/b', data: ${data} })`;
    expect((await run(code, { limits: { maxAttachmentBytes: 10_000 } })).error.code).toBe('attachments_too_large');
  });
});
