// The journal records everything that reaches a script from outside. A script is deterministic, so sending the same
// journal to a fresh isolate brings it to the same point. That is how a run resumes, and how it survives a crash.
import type { GuestEvent } from '../../sandbox/protocol.js';
import type { Script } from '../compile/script.js';
import { parseInSlices } from '../modules/large-json/parse.js';
import type { Toolset } from '../modules/toolset.js';
import { getOrCreate } from '../util/memoize.js';
import { type CallState, parseCallId } from './call-state.js';
import type { Environment } from './environment.js';

/** A tool call as the script made it. */
export interface CallRequest {
  module: string;
  tool: string;
  /** Whether the input could be turned into JSON. */
  sendable: boolean;
  /** The input's JSON or, if it is not `sendable`, the reason why not. */
  text: string;
  /** The script's `{ repeat }` argument. It says whether to make a call again that Glovebox would otherwise refuse. */
  repeat?: boolean | undefined;
}

/** What a script starts from. */
export interface ScriptInputs {
  script: Script;
  /** The names in the script's `modules` global, from `serializeToolNames`. */
  toolNames: string;
  /** The script's `state` global, as JSON. */
  stateJson: string;
  /** A run that an earlier release stored has none. */
  environment?: Environment | undefined;
  /** The seed of the script's random numbers. */
  seed: string;
  /** The first reading of the script's clock, in milliseconds since 1970. */
  startTime: number;
}

export interface Journal extends ScriptInputs {
  /** The replies and timer firings that the script has been sent, in order. Each moves it on by one step. */
  events: GuestEvent[];

  // The rest records what the script has done. A replay is checked against it.
  requests: CallRequest[];
  timerCount: number;
  logCount: number;
  fileCount: number;
  /** How many steps, calls and timers the script had made when it was last idle. A replay has caught up there. */
  lastIdle: { steps: number; calls: number; timers: number };
  cpuMs: number;
}

export function createJournal(inputs: ScriptInputs): Journal {
  const lastIdle = { steps: 0, calls: 0, timers: 0 };
  return { ...inputs, events: [], requests: [], timerCount: 0, logCount: 0, fileCount: 0, lastIdle, cpuMs: 0 };
}

/** Appends an event for the script. Its time never goes backwards, even if the host's clock does. */
export function appendEvent({ events, startTime }: Journal, type: GuestEvent['type'], id: number, text: string): void {
  events.push({ type, id, at: Math.max(Date.now(), events.at(-1)?.at ?? startTime), text });
}

/** Returns the calls with the outputs that the journal's replies hold. A stored run does not keep them twice. */
export async function restoreOutputs(calls: readonly CallState[], events: readonly GuestEvent[]): Promise<CallState[]> {
  const replies = new Map(events.filter(({ type }) => type === 'resolve').map(({ id, text }) => [id, text]));
  const restored: CallState[] = [];
  for (const call of calls) {
    const text = replies.get(parseCallId(call.id));
    restored.push(text ? { ...call, output: await parseInSlices(text) } : call);
  }
  return restored;
}

const serializedToolsets = new WeakMap<Toolset, string>();

/**
 * Returns a JSON array with a pair for each module: its name, and the names of its tools.
 * The tools' names are JSON text inside that JSON, so that the guest parses only the modules that a script uses.
 */
export function serializeToolNames(toolsets: readonly Toolset[]): string {
  const pairs = toolsets.map((toolset) =>
    getOrCreate(serializedToolsets, toolset, () =>
      JSON.stringify([toolset.name, JSON.stringify([...toolset.tools.keys()])]),
    ),
  );
  return `[${pairs.join()}]`;
}

/** Finds which of the script's tools its text mentions. It misses a name that the script computes at run time. */
export function findMentionedTools({ toolNames, script, environment }: Journal): { module: string; tool: string }[] {
  const code = [script, ...(environment?.scripts ?? [])].map(({ code }) => code).join('\n');
  const isMentioned = (name: string) =>
    [`[${JSON.stringify(name)}]`, `['${name}']`, `.${name}(`].some((form) => code.includes(form));
  return (JSON.parse(toolNames) as [string, string][])
    .filter(([module]) => code.includes(module))
    .flatMap(([module, tools]) =>
      (JSON.parse(tools) as string[]).filter(isMentioned).map((tool) => ({ module, tool })),
    );
}
