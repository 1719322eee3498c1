import type { Dependency } from '../../core/facts';
import type { Resource, Trace } from './memory';

/** A cell that reads what more cells than this may have written stands in for them afterwards. */
const MOST_WRITERS = 24;

/** Turns what cells read and write, in order, into dependencies. */
export class Links {
  private readonly writers = new Map<Resource, string[]>();
  /** Between them, these cells depend on all that came before. */
  private frontier: string[] = [];
  /** The last cell that everything below it depends on. */
  private barrier: string | null = null;

  add(key: string, trace: Trace): Dependency[] {
    const names = new Map<string, string | null>();
    const link = (above: string, name: string | null) =>
      names.set(above, names.get(above) ?? name);
    for (const [resource, name] of trace.reads) {
      const writers = this.writers.get(resource);
      if (writers) {
        writers.forEach(writer => link(writer, name));
        if (writers.length > MOST_WRITERS) {
          this.writers.set(resource, [key]);
        }
      }
    }
    if (trace.needsAll) {
      this.frontier.forEach(above => link(above, null));
      this.frontier = [];
    }
    this.frontier.push(key);
    if (this.barrier !== null) {
      link(this.barrier, null);
    }
    if (trace.neededByAll) {
      this.barrier = key;
    }
    for (const [resource, replaces] of trace.writes) {
      const writers = this.writers.get(resource);
      if (replaces || !writers) {
        this.writers.set(resource, [key]);
      } else {
        writers.push(key);
      }
    }
    return Array.from(names, ([above, name]) => ({ key: above, name }));
  }
}
