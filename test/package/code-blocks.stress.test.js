// Type-checks the code in every page, and runs the README's. guide.stress.test.js runs the guide's.
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT, startHost } from '../support/processes.js';
import { extractFiles, extractOutput, PAGES } from './pages.js';
import { createProgram } from './typescript.js';

test('every example in the manual compiles', { timeout: 180_000 }, () => {
  const sources = PAGES.flatMap((page) =>
    extractFiles(page).map(({ name, code }) => [join(dirname(page), name), code]),
  );
  expect(sources.length).toBeGreaterThan(10);
  expect(new Set(sources.map(([path]) => path)).size, 'files with distinct names').toBe(sources.length);

  const { program, sourceFiles } = createProgram(sources);
  const problems = sourceFiles
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(
      ({ file, messageText }) =>
        `${relative(ROOT, file.fileName)}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    );
  expect(problems).toEqual([]);
});

test("the README's first example prints what it says, and then exits by itself", async () => {
  const [{ code }] = extractFiles('README.md');
  const host = startHost(
    `const print = console.log; console.log = (...parts) => print(JSON.stringify(parts.join(' ')));\n${code}`,
  );
  expect([await host.line(), await host.line()]).toEqual(extractOutput(code));
  expect((await host.closed).code).toBe(0);
});
