// Trusted (host). Maps a position in compiled code, such as a stack frame, back to the script that was submitted.
import type * as TraceMapping from '@jridgewell/trace-mapping';
import { requireFreeDescriptor } from '../../sandbox/host/file-descriptors.js';
import type { Position } from '../core/result.js';
import deferred from '../util/deferred-libraries.cjs';
import { type Positions, toSubmittedPosition } from './positions.js';
import type { Script } from './script.js';

/** Takes a position in `script.code`. Returns `undefined` if it is in code that the compiler added. */
export function findSourcePosition(script: Script, position: Position): Position | undefined {
  if (!(position.line >= 1 && position.column >= 1)) return undefined;
  const positions = script.positions as Positions;
  if (positions.mappings === undefined) return toSubmittedPosition(positions, position);
  const library = loadTraceMapping();
  if (!library) return undefined;
  const { originalPositionFor, TraceMap } = library;
  const map = new TraceMap({ version: 3, sources: [''], names: [], mappings: positions.mappings });
  // A `Position` counts columns from 1, and a source map counts them from 0.
  const { line, column } = originalPositionFor(map, { line: position.line, column: position.column - 1 });
  return line === null ? undefined : toSubmittedPosition(positions, { line, column: column + 1 });
}

/** Returns `undefined` while the host has no file descriptor to load the library with. The error then has no position. */
function loadTraceMapping(): typeof TraceMapping | undefined {
  try {
    requireFreeDescriptor();
  } catch {
    return undefined;
  }
  return deferred.traceMapping();
}
