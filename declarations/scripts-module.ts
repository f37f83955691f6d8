// Saved scripts are declared as the tools of one more module, which a script reaches through the global `scripts`.
import { quote } from './syntax.js';

/** The name of that module. It is empty, which the name of a real module cannot be, so compare it with `===`. */
export const SCRIPTS_MODULE = '';

/** Prints a tool as a script writes it: `modules['crm']['get_customer']` or `scripts['monthly_report']`. */
export function printToolAddress(module: string, tool: string): string {
  return `${module === SCRIPTS_MODULE ? 'scripts' : `modules[${quote(module)}]`}[${quote(tool)}]`;
}
