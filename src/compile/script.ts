import type { Json } from '../../sandbox/json.js';

/** A script that is ready to run. Paused runs store it, so its form is part of the record format. */
export interface Script {
  /** Strict JavaScript whose completion value, when it is evaluated, is an async function that runs the script. */
  code: string;
  /** What `locate` needs to lead a position in `code` back to the text that was submitted. */
  positions: Json;
}
