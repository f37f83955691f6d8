// Finds where a value lies in the results of the tools that a script calls.
import type { ResultPath, Step } from '../../../compile/protocol.js';
import type { Analysis } from '../../dataflow/analysis.js';
import { readToolResult } from '../../dataflow/functions.js';
import { type AbstractObject, isObject, type Value, type Values } from '../../dataflow/values.js';
import { isFromTool } from './origins.js';

export interface ResultLocation {
  tool: AbstractObject;
  path: ResultPath;
  /** Every value that the declaration allows at this place. */
  values: Values;
}

/**
 * Returns each value's shortest path in each tool's result. Tools may share a type, so a value may have several.
 * Only the fields that the script reads are followed, because a large API's types lead to thousands of others.
 */
export function locateResultValues({ heap, usages }: Analysis): Map<Value, ResultLocation[]> {
  const locations = new Map<Value, ResultLocation[]>();
  const readNames = new Set(usages.reads.map(({ name }) => name));
  for (const tool of new Set(usages.toolCalls.map((call) => call.tool))) {
    const seen = new Set<Value>();
    const queue = [{ steps: [] as Step[], values: heap.unwrapPromises(readToolResult(heap, tool)) }];
    // The loop also visits the places that it adds.
    for (const { steps, values } of queue) {
      const location = { tool, path: { module: tool.module ?? '', tool: tool.name, steps }, values };
      for (const value of values.filter((candidate) => isFromTool(candidate) && !seen.has(candidate))) {
        seen.add(value);
        locations.set(value, [...(locations.get(value) ?? []), location]);
        if (!isObject(value)) continue;
        const rest = value.type?.rest;
        const members = rest ? heap.instantiate(rest, 'tool') : [...value.items];
        queue.push({ steps: [...steps, { each: 'member' }], values: members });
        for (const [name, typeRef] of [...readNames].map((key) => [key, value.type?.fields.get(key)] as const)) {
          if (typeRef) queue.push({ steps: [...steps, name], values: heap.instantiate(typeRef, 'tool', name) });
        }
      }
    }
  }
  return locations;
}
