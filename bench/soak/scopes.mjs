// Gives each run a tenant and a scope. Both follow from the run's number, so any process can check them.
const TENANTS = 300;
const NOISY_TENANTS = 3;
/** One tenant leaves and another arrives this often, so that what a host keeps for old tenants adds up. */
const NEW_TENANT_EVERY = 10;
const RUNAWAY_EVERY = 400;

export const isRunaway = (run) => run % RUNAWAY_EVERY === RUNAWAY_EVERY - 1;
export const countRunawaysBefore = (run) => Math.floor(run / RUNAWAY_EVERY);

/** The noisy tenants send six runaways in seven, and a few ordinary runs too. */
export function findTenant(run) {
  const isNoisy = isRunaway(run) ? countRunawaysBefore(run) % 7 !== 6 : run % 101 === 0;
  if (isNoisy) return `noisy-${run % NOISY_TENANTS}`;
  return `tenant-${Math.floor(run / NEW_TENANT_EVERY) + ((run * 7) % TENANTS)}`;
}

/** Each run has its own scope, as a chat would. */
export const buildScope = (run) => `${findTenant(run)}/${run}`;

export function parseScope(scope) {
  const [tenant, run] = scope.split('/');
  return { tenant, run: Number(run) };
}
