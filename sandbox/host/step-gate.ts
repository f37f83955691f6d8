// Trusted (host). Limits how many scripts start to compute at once in one worker, so that its memory holds them.
//
// Nobody knows how much a step will allocate, and the host learns of it only at the next reading. So the gate sets
// memory aside for each run that is computing, and holds other runs' events back while none is left to set aside.
// Most steps take under a millisecond, and a run that waits for a tool needs only the memory that it really uses.
import type { GuestEvent } from '../protocol.js';
import { MEMORY_POLL_MS } from './memory-usage.js';

/** A step gets at most this part of the worker's memory, so that several can run however high `memoryMb` is. */
const MAX_SHARE_OF_STEP = 1 / 6;
const MIN_GROWTH_MB = 4;
// Time is counted in readings of the memory, so that a stall of the host does not make every step look long.
/** A step gives up its memory once the worker has not grown for this long. Otherwise busy loops would stall other runs. */
const STEADY_READINGS = Math.ceil(100 / MEMORY_POLL_MS);
/** It does so after this long in any case, because a loop that makes garbage keeps its worker growing and shrinking. */
const MAX_RESERVED_READINGS = Math.ceil(750 / MEMORY_POLL_MS);
const LONG_STEP_READINGS = Math.ceil(100 / MEMORY_POLL_MS);

interface ComputingRun {
  /** The steps that the worker has been sent, and has not finished. */
  steps: number;
  readings: number;
  /** The readings since the worker last grew. */
  steadyReadings: number;
}

export class StepGate {
  readonly #computing = new Map<number, ComputingRun>();
  /** The events that are held back, by run, with the run that has waited longest first. */
  readonly #held = new Map<number, GuestEvent[]>();
  /** The steps that have ended while the worker was growing. They keep their memory until the next reading shows it. */
  #unmeasuredSteps = 0;
  #usedMb = 0;
  #limitMb = Number.POSITIVE_INFINITY;
  #stepMb = 1;

  constructor(
    private readonly send: (run: number, event: GuestEvent) => void,
    private readonly countRuns: () => number,
  ) {}

  /** Whether a new run can start and still leave room for a step of the runs that are here. */
  get hasRoomForRun(): boolean {
    return this.#countFreeSteps() >= 2;
  }

  /** Whether the memory in use leaves no room for a new run, even if nothing is computing. */
  get isFull(): boolean {
    return this.#usedMb + 2 * this.#stepMb > this.#limitMb;
  }

  /** Whether the memory in use leaves no room for a step. Runs must then leave, or none could go on. */
  get isOverfull(): boolean {
    return this.#usedMb + this.#stepMb > this.#limitMb;
  }

  /** Sets the most that the worker may use, and the highest `memoryMb` of its runs. */
  setLimits(limitMb: number, runMb: number): void {
    this.#limitMb = limitMb;
    this.#stepMb = Math.min(runMb, limitMb * MAX_SHARE_OF_STEP);
  }

  /** Notes that the worker has been sent a launch or an event. */
  startStep(run: number): void {
    const computing = this.#computing.get(run);
    if (computing) computing.steps++;
    else this.#computing.set(run, { steps: 1, readings: 0, steadyReadings: 0 });
  }

  /** Sends an event now if there is room for its step, and otherwise as soon as there is. */
  deliver(run: number, event: GuestEvent): void {
    const held = this.#held.get(run);
    if (held) held.push(event);
    else if (this.#computing.has(run) || this.#hasRoomForStep()) this.#send(run, event);
    else this.#held.set(run, [event]);
  }

  finishStep(run: number): void {
    const computing = this.#computing.get(run);
    if (!computing || --computing.steps > 0) return;
    if (computing.steadyReadings < computing.readings) this.#unmeasuredSteps++;
    this.#computing.delete(run);
    this.#sendHeldEvents();
  }

  endRun(run: number): void {
    this.#computing.delete(run);
    this.#held.delete(run);
    this.#sendHeldEvents();
  }

  /** Takes a new reading of the worker's memory. */
  onMeasured(usedMb: number): void {
    const isSteady = usedMb < this.#usedMb + MIN_GROWTH_MB;
    this.#usedMb = usedMb;
    this.#unmeasuredSteps = 0;
    for (const computing of this.#computing.values()) {
      computing.readings++;
      computing.steadyReadings = isSteady ? computing.steadyReadings + 1 : 0;
    }
    this.#sendHeldEvents();
  }

  /** Returns the runs that have been computing for 100 ms or more without a break. */
  listLongSteps(): number[] {
    return [...this.#computing].flatMap(([run, { readings }]) => (readings >= LONG_STEP_READINGS ? run : []));
  }

  /** Starts to time the current steps again, once whatever slowed them down has gone. */
  resetStepTimes(): void {
    for (const computing of this.#computing.values()) computing.readings = 0;
  }

  /** Whether a run is computing, or is waiting to. */
  hasWork(run: number): boolean {
    return this.#computing.has(run) || this.#held.has(run);
  }

  #countFreeSteps(): number {
    let free = (this.#limitMb - this.#usedMb) / this.#stepMb - this.#unmeasuredSteps;
    for (const { readings, steadyReadings } of this.#computing.values()) {
      if (steadyReadings < STEADY_READINGS && readings < MAX_RESERVED_READINGS) free--;
    }
    return free;
  }

  #hasRoomForStep(): boolean {
    return this.countRuns() === 1 || this.#countFreeSteps() >= 1;
  }

  #sendHeldEvents(): void {
    for (const [run, events] of this.#held) {
      if (!this.#hasRoomForStep()) return;
      this.#held.delete(run);
      for (const event of events) this.#send(run, event);
    }
  }

  #send(run: number, event: GuestEvent): void {
    this.startStep(run);
    this.send(run, event);
  }
}
