/** What every walk down a sequence of cells shares: the store that they build up, and pauses for the page. */
import { BUILTINS } from '../libraries/builtins';
import type { Program } from '../syntax/ast';
import type { Project } from '../syntax/project';
import type { Reading } from '../syntax/reader';
import { LINKED } from './state/files';
import type { Key, Store, Trace } from './state/heap';
import { FIGURES_STAY, PATCHED, SEEDED } from './state/settings';
import { ATOM } from './state/values';
import { LOST, STARS, UNKNOWN_BINDING } from './state/variables';

const SLICE_MS = 10;
const LASTING: readonly Key[] = [LINKED, PATCHED];

/** A message is not throttled in a background tab, as timers and animation frames are. */
function yieldToPage(): Promise<void> {
  return new Promise(resolve => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** Cuts long work into slices, between which a page stays responsive. */
export function timeSlices(): { isUp(): boolean; next(): Promise<void> } {
  let end = performance.now() + SLICE_MS;
  return {
    isUp: () => performance.now() > end,
    async next() {
      await yieldToPage();
      end = performance.now() + SLICE_MS;
    }
  };
}

/** Parsing all of a project's modules at once could freeze a page. */
export async function parseInSlices(project: Project): Promise<void> {
  const slices = timeSlices();
  for (const module of project.withinBound()) {
    project.parse(module);
    if (slices.isUp()) {
      await slices.next();
    }
  }
}

/** A line such as `ls` is a magic unless a variable has that name. */
export function programIn(
  { automagic, program }: Reading,
  store: Store
): Program {
  return automagic && !store.has(automagic.name) ? automagic.program : program;
}

export class Walk {
  readonly store: Store = new Map();
  private readonly remembered: Trace[] = [];

  apply(trace: Trace): void {
    const { store, remembered } = this;
    trace.written.forEach((value, name) => store.set(name, value));
    remembered.push(trace);
    if (trace.forgets !== 'nothing') {
      const since = remembered
        .splice(0)
        .flatMap(({ written }) => [...written.keys()]);
      const keepsImports = trace.forgets === 'objects';
      forget(store, keepsImports ? since : [...store.keys()], keepsImports);
    }
  }
}

/** Code that we cannot see is trusted only not to rebind the name of a known library. */
function forget(
  store: Store,
  keys: readonly Key[],
  keepsImports: boolean
): void {
  for (const key of keys) {
    const known = store.get(key);
    const value = known && 'value' in known ? known.value : null;
    if (keepsImports && value?.length === 1 && value[0].kind === 'library') {
      continue;
    }
    if (value && BUILTINS.has(key as string)) {
      // With no binding, the name would pass for the builtin again.
      store.set(key, UNKNOWN_BINDING);
    } else if (!LASTING.includes(key) && !(keepsImports && key === STARS)) {
      store.delete(key);
    }
  }
  [LOST, SEEDED, FIGURES_STAY].forEach(marker => store.set(marker, ATOM));
}
