/** Turns what cells read and write into the dependencies between them. */
import type { Dependency } from '../../core/facts/facts';
import { entry } from '../util/collections';
import type { Resource, Trace } from './state/heap';

/** The cells that may have left a resource as it is, in order. */
interface Writers {
  readonly keys: string[];
  /** The index of the last that replaces it if it finishes. */
  latest: number;
}

/** A cell that reads what more cells than this may have written stands in for them afterwards. */
const MOST_WRITERS = 24;
const ALWAYS: readonly string[] = [];

/** Turns what cells read and write, in order, into dependencies. */
export class Links {
  private readonly writers = new Map<Resource, Writers>();
  /** By file, the cells that read it, each with its name for it. */
  private readonly readers = new Map<Resource, Map<string, string | null>>();
  /** Between them, these cells depend on all that came before. */
  private frontier: string[] = [];
  /** The last cell that everything below it depends on. */
  private barrier: string | null = null;

  add(key: string, trace: Trace): Dependency[] {
    const links = new Map<string, Dependency>();
    const link = (above: string, name: string | null, rebinder?: string) => {
      const known = links.get(above);
      const before = known?.unless;
      const unless =
        rebinder === undefined || before === ALWAYS
          ? ALWAYS
          : before?.includes(rebinder)
            ? before
            : [...(before ?? []), rebinder];
      // The name that explains a dependency which always stands is the better one.
      const isBetter = unless === ALWAYS && before !== ALWAYS;
      links.set(above, {
        key: above,
        name: isBetter ? name : (known?.name ?? name),
        unless
      });
    };
    const overfull: Resource[] = [];
    trace.reads.forEach((name, resource) => {
      const writers = this.writers.get(resource);
      if (writers) {
        const { keys, latest } = writers;
        const variable = trace.leftovers.get(resource);
        const holder =
          variable === undefined ? undefined : this.writers.get(variable);
        const rebinder = holder?.keys[holder.latest];
        keys.forEach((writer, index) =>
          link(writer, name, index < latest ? keys[latest] : rebinder)
        );
        if (keys.length > MOST_WRITERS) {
          overfull.push(resource);
        }
      }
    });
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

    for (const resource of overfull) {
      const { keys, latest } = this.writers.get(resource)!;
      const kept =
        keys.length - latest < MOST_WRITERS ? keys.slice(latest) : [];
      this.writers.set(resource, {
        keys: [key, ...kept],
        latest: Math.min(kept.length, 1)
      });
    }
    trace.writes.forEach((how, resource) => {
      const writers = this.writers.get(resource);
      if (how === 'replaces' || !writers) {
        this.writers.set(resource, { keys: [key], latest: 0 });
      } else {
        writers.keys.push(key);
        writers.latest =
          how === 'replaces unless it fails'
            ? writers.keys.length - 1
            : writers.latest;
      }
    });
    return [...links.values(), ...this.waitForReaders(key, trace, links)];
  }

  /** A cell that overwrites or deletes a file comes after those that read it. */
  private waitForReaders(
    key: string,
    trace: Trace,
    links: ReadonlyMap<string, Dependency>
  ): Iterable<Dependency> {
    const waits = new Map<string, Dependency>();
    trace.writes.forEach((_, resource) => {
      const readers = this.readers.get(resource);
      readers?.forEach((name, above) => {
        if (links.get(above)?.unless !== ALWAYS && !waits.get(above)?.name) {
          waits.set(above, {
            key: above,
            name,
            unless: ALWAYS,
            orderOnly: true
          });
        }
      });
      if (readers && readers.size > MOST_WRITERS) {
        this.readers.set(resource, new Map([[key, null]]));
      }
    });
    trace.inputs.forEach((name, resource) =>
      entry(this.readers, resource, () => new Map()).set(key, name)
    );
    return waits.values();
  }
}
