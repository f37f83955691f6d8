// Runs the demo that `npm start` runs, with and without a model.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { model, say, script } from '../adapters/openai/server.js';
import { ROOT } from '../support/processes.js';

const demo = (env) => promisify(execFile)(process.execPath, ['examples/demo/main.mjs'], { cwd: ROOT, env });

test('the demo chains three modules with no key, and stops a bad result and a bad script', async () => {
  const { stdout } = await demo({});
  expect(stdout).toContain('interface GetWeatherOutput');
  expect(stdout).toContain('A recorded script');
  expect(stdout).toContain('Result: {"wet":["Oslo","Bergen"],"messageId":"m1"}');
  expect(stdout).toContain('umbrellas.txt:\nOslo: snowy, -3 °C\nBergen: rainy, 6 °C');
  expect(stdout).toMatch(/Stopped \(tool, line 1\).*result\.humidity/);
  expect(stdout).toContain("Did you mean 'celsius'?");
  expect(stdout).toContain('Emails sent by these two: 0');
  expect(stdout).not.toContain('demo-key');
});

test('with a key and a model, the model writes the script', async () => {
  const { options } = await model([[script('return 6 * 7')], [say('It is done.')]]);
  const { stdout } = await demo({
    OPENAI_API_KEY: 'none',
    OPENAI_MODEL: 'loopback',
    OPENAI_BASE_URL: options.client.baseURL,
  });
  expect(stdout).not.toContain('A recorded script');
  expect(stdout).toMatch(/loopback writes now.*return 6 \* 7.*Result: 42.*\(completed\): It is done\./s);
});
