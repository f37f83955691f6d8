import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping';
import type { Position } from '../result.js';
import type { Script } from './script.js';

/** The form of `Script.positions`. Paused runs store it, so it must stay readable. */
export type Positions = {
  /**
   * Source map mappings from the code to the normalised text, which has one line before the submitted ones.
   * Absent where the code is that text.
   */
  mappings?: string;
  /** How many lines were submitted. */
  lines: number;
  /** What normalising added within those lines, in order. Columns count from 1, in the submitted text. */
  insertions: [line: number, column: number, length: number][];
};

/** Leads a position in `script.code` back to the submitted text. Code that the script did not write has none. */
export function locate(script: Script, position: Position): Position | undefined {
  if (!(position.line >= 1 && position.column >= 1)) return undefined;
  const positions = script.positions as Positions;
  if (positions.mappings === undefined) return beforeNormalising(positions, position);
  const map = new TraceMap({ version: 3, sources: [''], names: [], mappings: positions.mappings });
  const { line, column } = originalPositionFor(map, { line: position.line, column: position.column - 1 });
  return line === null ? undefined : beforeNormalising(positions, { line, column: column + 1 });
}

export function beforeNormalising(
  { lines, insertions }: Omit<Positions, 'mappings'>,
  normalised: Position,
): Position | undefined {
  const line = normalised.line - 1;
  if (line < 1 || line > lines) return undefined;
  let { column } = normalised;
  for (const [atLine, atColumn, length] of insertions) {
    if (atLine === line && column > atColumn) column = Math.max(atColumn, column - length);
  }
  return { line, column };
}
