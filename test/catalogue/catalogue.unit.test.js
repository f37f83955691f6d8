// Tests the instructions, the caching and the search on a few small modules.
import { describe, expect, it } from 'vitest';
import { DEFAULT_MAX_INSTRUCTION_CHARS, getCatalogue } from '../../src/catalogue/catalogue.js';
import { compile } from '../declarations/compiler.js';
import { toolsetOf } from '../support/toolsets.js';
import { listDeclaredTools } from './support.js';

const objectOfStrings = (...names) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
});

const weatherTools = [
  {
    name: 'get-weather',
    description: 'Get weather for a city',
    inputSchema: objectOfStrings('city'),
    outputSchema: objectOfStrings('conditions'),
  },
  { name: 'list-cities', description: 'The cities that have a station' },
];
const weather = toolsetOf('you/weather', weatherTools, 'Weather by city');
const mail = toolsetOf('you/mail', [
  { name: 'send', description: 'Send an email', inputSchema: objectOfStrings('to', 'body') },
]);
const createToolset = (name, toolCount) =>
  toolsetOf(
    name,
    Array.from({ length: toolCount }, (_, index) => ({ name: `tool_${index}` })),
  );

describe('instructions', () => {
  const catalogue = getCatalogue([weather, mail]);

  it('hold the declarations when they fit', async () => {
    expect(catalogue.searchNeeded(DEFAULT_MAX_INSTRUCTION_CHARS)).toBe(false);
    await expect(catalogue.instructions(DEFAULT_MAX_INSTRUCTION_CHARS)).toMatchFileSnapshot(
      'snapshots/declarations.txt',
    );
  });

  it('hold an index when they do not', async () => {
    const budget = catalogue.instructions(Infinity).length - 1;
    expect([catalogue.searchNeeded(budget), catalogue.searchNeeded(budget + 1)]).toEqual([true, false]);
    await expect(catalogue.instructions(budget)).toMatchFileSnapshot('snapshots/index.txt');
  });

  it('name the time zone', () => {
    expect(catalogue.instructions(Infinity, 'Asia/Tokyo')).toContain('The time zone is Asia/Tokyo.');
    expect(catalogue.instructions(Infinity)).toContain('The time zone is UTC.');
  });

  it('stay within the budget by naming fewer tools, and then fewer modules', () => {
    const large = getCatalogue(Array.from({ length: 200 }, (_, index) => createToolset(`module-${index}`, 20)));
    for (const budget of [2000, 3000, 6000, 12_000])
      expect(large.instructions(budget).length).toBeLessThanOrEqual(budget);
    expect(large.instructions(12_000)).toMatch(/- 'module-199': tool_0, .* and \d+ more$/);
    expect(large.instructions(2000)).toMatch(/module-0, .* and \d+ more$/);
  });

  it("truncate a module's description to 100 characters in the index, counting the ellipsis", () => {
    const buildIndex = (length) => {
      const described = getCatalogue([toolsetOf('m', weatherTools, 'x'.repeat(length))]);
      return described.instructions(described.instructions(Infinity).length - 1);
    };
    expect(buildIndex(100)).toContain(`- 'm' (${'x'.repeat(100)}): `);
    expect(buildIndex(101)).toContain(`- 'm' (${'x'.repeat(99)}…): `);
  });
});

describe('a catalogue', () => {
  it('is the same object for the same toolsets, and the same text for equal ones', () => {
    expect(getCatalogue([weather, mail])).toBe(getCatalogue([weather, mail]));
    expect(getCatalogue([toolsetOf('you/weather', weatherTools, 'Weather by city')]).declarations()).toBe(
      getCatalogue([weather]).declarations(),
    );
  });

  it("reuses a shared module's declarations beside each user's own", () => {
    const [first, second] = ['ann', 'bob'].map((user) => getCatalogue([createToolset(user, 1), weather]).declared[1]);
    expect(first).toBe(second);
    expect(first).toBe(getCatalogue([weather]).declared[0]);
  });

  it("keeps only the 16 most recently used renamings of a shared module's types", () => {
    const tools = Array.from({ length: 17 }, (_, index) => ({ name: `t${index}`, inputSchema: objectOfStrings('a') }));
    const shared = toolsetOf('shared', tools);
    // Each neighbour takes the name of a different type, which the shared module must then rename.
    const declareBeside = (index) => getCatalogue([toolsetOf('own', [tools[index]]), shared]).declared[1];
    const earlier = Array.from({ length: 16 }, (_, index) => declareBeside(index));
    declareBeside(0);
    declareBeside(16);
    expect(declareBeside(0)).toBe(earlier[0]);
    expect(declareBeside(1)).not.toBe(earlier[1]);
    expect(declareBeside(1)).toEqual(earlier[1]);
  });

  it('may be empty', () => {
    expect(compile([getCatalogue([]).declarations()]).flat()).toEqual([]);
    expect(getCatalogue([]).answerSearch('x').text).toBe("No tool matches 'x'. There are no modules.");
  });
});

describe('search', () => {
  const catalogue = getCatalogue([weather, mail, createToolset('big', 30)]);

  it('returns the best tools with only the types that they need', () => {
    expect(catalogue.answerSearch('sending emails').text).toMatchInlineSnapshot(`
      "interface SendInput { to: string; body: string }
      declare const modules: {
      'you/mail': {
       /** Send an email */
       'send': (input: SendInput) => Promise<{ success: true; /** a list or text */ result?: any; [key: string]: any } | { success: false; error: string }>;
      };
      };"
    `);
  });

  it.each([
    ['发票', 'invoice'],
    ['会议', 'room'],
    ['我想预订一个会议室', 'room'],
    ['docker', 'repository'],
    ['仓库', 'repository'],
    ['天気', 'forecast'],
    ['カレンダー', 'event'],
    ['明日の予定を追加したい', 'event'],
    ['อีเมล', 'mail'],
  ])('finds %s inside text that has no spaces', (query, tool) => {
    const descriptions = {
      invoice: '为客户的订单开发票',
      room: '查询空闲的会议室并完成预订',
      repository: '列出Docker仓库',
      forecast: '指定した都市の天気予報を取得します',
      event: 'カレンダーイベントとして予定を追加します',
      mail: 'ส่งอีเมลถึงลูกค้า',
    };
    const tools = Object.entries(descriptions).map(([name, description]) => ({ name, description }));
    expect(listDeclaredTools(getCatalogue([toolsetOf('office', tools)]).answerSearch(query).text)[0]).toBe(tool);
  });

  it('lists all the tools of a module that is named exactly', () => {
    expect(listDeclaredTools(catalogue.answerSearch('you/weather').text)).toEqual(['get-weather', 'list-cities']);
    expect(catalogue.answerSearch('big').text).toMatch(/\/\/ All tools of 'big': tool_0, .*, tool_29$/);
  });

  it.each(['zebra', '', '***'])('says so when nothing matches %j, and lists the modules', (query) => {
    expect(catalogue.answerSearch(query).text).toMatch(
      /^No tool matches .*\n- 'you\/weather' \(Weather by city\): get-weather/,
    );
  });

  it('uses the type names of the whole set', () => {
    const twins = getCatalogue([weather, toolsetOf('other', weatherTools)]);
    for (const text of [twins.answerSearch('other').text, twins.declarations(), twins.declared[1].types]) {
      expect(text).toContain('interface OtherGetWeatherInput');
    }
  });

  it('is bounded, even for one huge tool', () => {
    const wordy = toolsetOf(
      'm',
      ['a', 'b'].map((name) => ({ name, description: 'Long. '.repeat(20_000), inputSchema: objectOfStrings(name) })),
    );
    const answer = getCatalogue([wordy]).answerSearch('long').text;
    expect(answer.length).toBeLessThan(25_000);
    expect(answer).toContain("Also matching: modules['m']['b']");
    expect(compile([answer]).flat()).toEqual([]);

    const wide = toolsetOf('m', [
      { name: 'a', inputSchema: objectOfStrings(...Array.from({ length: 5000 }, (_, index) => `f${index}`)) },
    ]);
    expect(getCatalogue([wide]).answerSearch('a').text.length).toBeLessThan(25_000);
  });
});
