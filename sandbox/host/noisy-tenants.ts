// Trusted (host). Finds the tenants whose scripts harm other tenants' runs, and takes their runs off shared workers.
//
// A tenant is noisy for five to ten seconds after it has crashed a worker, filled one's memory, or kept more scripts
// computing than there are cores. Its runs then go to quarantine workers, which other tenants do not use. No run fails
// for that, and while the pool has only one tenant, nobody is noisy.
import { availableParallelism } from 'node:os';
import { setThreadPriorities } from './process-tree.js';
import { RecentTenantCounts, TenantCounts } from './tenant-counts.js';
import type { WorkerHandle } from './worker-handle.js';

/** A noisy tenant's new runs wait while it has this many long steps for each core. More would only slow the rest. */
const MAX_LONG_STEPS_PER_CORE = 8;
/** Linux gives a thread this many times less CPU for each point of its nice value. */
const WEIGHT_PER_NICE = 1.25;
const MAX_NICE = 19;

export class NoisyTenants {
  readonly #marks = new RecentTenantCounts();
  readonly #cores = availableParallelism();

  constructor(
    private readonly listWorkers: () => WorkerHandle[],
    private readonly hasSeveralTenants: () => boolean,
  ) {}

  has(tenant: string): boolean {
    return this.#marks.get(tenant) > 0 && this.hasSeveralTenants();
  }

  add(tenant: string): void {
    this.#marks.add(tenant, 1);
  }

  /** Whether the tenant's new runs must wait until some of its scripts stop computing. */
  isThrottled(tenant: string): boolean {
    return this.has(tenant) && countLongSteps(this.listWorkers()).get(tenant) >= this.#cores * MAX_LONG_STEPS_PER_CORE;
  }

  /** Looks at a worker after a reading of its memory. `mixesTenants` says whether it is open to every tenant. */
  inspect(worker: WorkerHandle, mixesTenants: boolean): void {
    if (!this.hasSeveralTenants()) return;
    this.#inspectCpu(worker, mixesTenants);
    if (worker.steps.isFull) this.#inspectMemory(worker, mixesTenants);
  }

  #inspectCpu(worker: WorkerHandle, mixesTenants: boolean): void {
    const tenant = countLongSteps([worker]).findLargest();
    if (tenant === undefined) return;
    const counts = countLongSteps(this.listWorkers());
    const count = counts.get(tenant);
    // A flood makes its victims' steps long too, so a tenant with far fewer than another is not blamed.
    const isFlooding = count > this.#cores && count * 2 > counts.get(counts.findLargest() ?? tenant);
    if (isFlooding) this.add(tenant);

    if (mixesTenants && this.has(tenant)) {
      worker.move(worker.listRuns().filter((run) => run.tenant === tenant && worker.steps.hasWork(run.id)));
      worker.steps.resetStepTimes();
    } else if (isFlooding && worker.child.pid !== undefined) {
      // With this value, all of the tenant's scripts together get as much CPU as one script of another tenant.
      const nice = Math.min(Math.round(Math.log(count) / Math.log(WEIGHT_PER_NICE)), MAX_NICE);
      setThreadPriorities(worker.child.pid, nice);
      worker.hasLowPriority = true;
    }
  }

  /** The host cannot tell which runs hold a worker's memory, so it blames a tenant that has most of the runs. */
  #inspectMemory(worker: WorkerHandle, mixesTenants: boolean): void {
    const tenant = worker.runsByTenant.findLargest();
    if (tenant === undefined || worker.runsByTenant.get(tenant) * 2 <= worker.runCount) return;
    this.add(tenant);
    if (mixesTenants) worker.moveHalf();
  }
}

function countLongSteps(workers: WorkerHandle[]): TenantCounts {
  const counts = new TenantCounts();
  for (const worker of workers) for (const { tenant } of worker.listLongSteps()) counts.add(tenant, 1);
  return counts;
}
