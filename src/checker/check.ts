// Checks a script against its tools' declarations: runs the data-flow analysis, and then the rules.
import type * as TS from 'typescript';
import type { ModuleDeclarations, ScriptAnalysis } from '../compile/protocol.js';
import { parse } from './ast.js';
import { analyse } from './dataflow/analysis.js';
import { type Finding, getPosition } from './diagnostics.js';
import { type Normalised, toSubmittedOffset } from './normalise.js';
import { describeResultUses } from './result-uses.js';
import { RuleContext } from './rules/helpers/context.js';
import { quoteCode } from './rules/helpers/format.js';
import { runRules } from './run-rules.js';
import { ts } from './toolchain.js';
import { TypeEnvironment } from './type-environment.js';

const IGNORE_COMMENT = /^\s*\/[/*]+\s*@ts-(ignore|expect-error)/;

const CHECK_INCOMPLETE: Finding = {
  severity: 'warning',
  code: 'check_incomplete',
  message: 'The script was too intricate to check before running. Each call is still validated when it is made.',
  offset: 0,
};

/** All checks share one environment, because it is slow to create. */
let sharedEnvironment: TypeEnvironment | undefined;

export interface CheckOptions {
  /** Whether the script has the global `input`. */
  hasInput?: boolean | undefined;
}

export interface CheckResult {
  findings: Finding[];
  /** What the host needs to explain the run afterwards. Most scripts have none. */
  analysis?: ScriptAnalysis | undefined;
}

export function checkScript(
  submitted: TS.SourceFile,
  normalised: Normalised,
  modules: readonly ModuleDeclarations[],
  { hasInput = false }: CheckOptions = {},
): CheckResult {
  sharedEnvironment ??= new TypeEnvironment();
  const environment = sharedEnvironment;
  const file = parse(normalised.text);
  // The normalised text has two statements: "use strict", and the function that wraps the script.
  const [, wrapper] = file.statements;
  if (!wrapper || !ts.isExpressionStatement(wrapper)) return { findings: [] };
  const toOffset = (position: number) => toSubmittedOffset(submitted, normalised, getPosition(file, position));
  const locate = (position: number) => getPosition(submitted, toOffset(position));

  let findings: Finding[] | undefined;
  try {
    const moduleTypes = new Map(modules.map((module) => [module.name, environment.getModuleType(module)]));
    const input = { script: wrapper.expression, environment, modules: moduleTypes, hasInput, tracesResults: false };
    const findModule = (tool: string) => findModuleWithTool(environment, modules, tool);
    const context = new RuleContext(analyse(input), file, findModule);
    findings = runRules(context).map(({ node, useNode, severity, code, message, declaration }) => ({
      severity: hasIgnoreComment(node) || (useNode && hasIgnoreComment(useNode)) ? 'warning' : severity,
      code,
      message: useNode ? describeCaller(node, locate(useNode.getStart()).line) + message : message,
      declaration,
      offset: toOffset(node.getStart()),
    }));
    if (findings.some(({ severity }) => severity === 'error')) return { findings };
    return { findings, analysis: describeResultUses(context, input, locate) };
  } catch {
    // The check's own failure, most likely a stack overflow, says nothing about the script, so the script may run.
    // The environment is discarded, because the error may have left TypeScript in an inconsistent state.
    sharedEnvironment = undefined;
    return { findings: findings ?? [CHECK_INCOMPLETE] };
  }
}

const describeCaller = (argument: TS.Node, line: number) =>
  `${quoteCode(argument)} goes to a helper. On line ${line} there: `;

function findModuleWithTool(
  environment: TypeEnvironment,
  modules: readonly ModuleDeclarations[],
  tool: string,
): string | undefined {
  // The text is searched first, so that only a module that mentions the name has to be parsed.
  const hasTool = (module: ModuleDeclarations) =>
    module.tools.includes(tool) &&
    environment
      .getModuleType(module)
      .resolve()
      .some((type) => type.kind === 'object' && type.fields.has(tool));
  return modules.find(hasTool)?.name;
}

/** Whether a node's line, or the statement around it, follows a `@ts-ignore` or `@ts-expect-error` comment. */
function hasIgnoreComment(node: TS.Node): boolean {
  const file = node.getSourceFile();
  const lineStarts = file.getLineStarts();
  return [node, ts.findAncestor(node, ts.isStatement) ?? node].some((target) => {
    const { line } = getPosition(file, target.getStart());
    return IGNORE_COMMENT.test(file.text.slice(lineStarts[line - 2], lineStarts[line - 1]));
  });
}
