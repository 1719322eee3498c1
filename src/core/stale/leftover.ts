// Finds a setting that only a restart can undo: one from a cell below, from further down in the cell, or from code that is gone.
import { type Setting, SETTINGS } from '../facts/lineage';
import type { Comparison, Judged, NotebookWithLog } from './comparison';
import type { DiskState } from './inputs';

/** A setting that a cell feels, although a full run would not have made it by then. */
export interface Leftover {
  readonly name: string;
  /** Of the cell that feels it. */
  readonly index: number;
  /** Of the cell that made it; null if that code is in no cell. */
  readonly from: number | null;
  /** It is no setting, but a variable that the cell's loop did not bind. */
  readonly isUnbound?: true;
  /** It is no setting, but the file of a module. */
  readonly isModule?: true;
}

export function moduleLeftover(path: string, index = 0): Leftover {
  return { name: path, index, from: null, isModule: true };
}

/** Its loaders leave alone the variables that are set already. */
const ENVIRONMENT_FILE = /\.env(\.\w+)?$/;

/** A changed file whose loading did something that loading it again does not undo. */
export function outlastingFile({ modules, files }: DiskState): Leftover | null {
  const change =
    Object.values(modules).find(({ outlasts }) => outlasts) ??
    files.find(({ path, writers }) => !writers && ENVIRONMENT_FILE.test(path));
  return change ? moduleLeftover(change.path) : null;
}

interface Setter {
  /** Null for an option that no cell sets any more. */
  readonly cell: number | null;
  /** The last cell that a full run runs without the option. */
  readonly lastWithout: number;
}

const GONE: Setter = { cell: null, lastWithout: Infinity };

/** Looks at each cell's last execution, which for a planned cell is yet to come. */
export function findLeftover(
  { cells }: NotebookWithLog,
  { run, executions, latest, state: disk }: Comparison,
  { audit, lineage }: Judged,
  planned: readonly number[],
  isInScope: (cell: number) => boolean
): Leftover | null {
  /** By state, the lowest cell that must not find an option in it, and the cell that sets that. */
  const setters = new Map<string, Setter & { name: string }>();
  const indexOf = (cell: number): number => cells.indexOf(run.cells[cell]);
  const feltBy = (cell: number): Leftover | null => {
    for (const [state, { cell: setter, lastWithout, name }] of setters) {
      const { stateReads, stateWrites, inputs, ignores } = run.flows[cell];
      // Importing a module does not use it.
      const onlyImports = state !== name && !inputs.size && setter !== null;
      if (
        cell <= lastWithout &&
        (stateReads.has(state) || stateWrites.includes(state)) &&
        !onlyImports &&
        !ignores.includes(state)
      ) {
        const from = setter === null ? null : indexOf(setter);
        return { name, index: indexOf(cell), from };
      }
    }
    return null;
  };

  const again = new Set(planned);
  const makers = new Map<string, { cell: number; setting: Setting }[]>();
  const keyOf = ({ state, option }: Setting): string => `${state} ${option}`;
  run.flows.forEach(({ settings }, cell) =>
    settings.forEach(setting => {
      const same = makers.get(keyOf(setting)) ?? [];
      same.push({ cell, setting });
      makers.set(keyOf(setting), same);
    })
  );
  /** The cell that replaces what this execution set: its own if that does, or else the first. */
  const setterOf = (old: Setting, at: number): Setter => {
    const own = audit.cells[at];
    const isUnchanged = (names: readonly string[], cell: number): boolean =>
      (cell === own && audit.isCurrent(at)) ||
      names.every(name => {
        const expected = run.flows[cell].inputs.get(name);
        const actual = lineage.flows[at].inputs.get(name);
        return (
          expected &&
          actual &&
          !run.flows[cell].binds.has(name) &&
          audit.matches(expected, actual)
        );
      });
    const cells = (makers.get(keyOf(old)) ?? [])
      .filter(
        ({ cell, setting }) =>
          (old.isRepeatable ||
            (latest[cell]?.serial === executions[at].serial &&
              !again.has(cell))) &&
          isUnchanged(old.namedBy, cell) &&
          (setting.condition === '' ||
            (setting.condition === old.condition &&
              isUnchanged(old.decidedBy, cell)))
      )
      .map(({ cell, setting }) => ({
        cell,
        lastWithout: setting.isUsedBefore ? cell : cell - 1
      }));
    return cells.find(({ cell }) => cell === own) ?? cells[0] ?? GONE;
  };

  const note = (state: string, name: string, setter: Setter): void => {
    if (setter.lastWithout >= (setters.get(state)?.lastWithout ?? 0)) {
      setters.set(state, { ...setter, name });
    }
  };

  let found = outlastingFile(disk);
  executions.forEach(({ serial: serial, ending, observed }, at) => {
    const cell = audit.cells[at];
    if (
      cell !== undefined &&
      latest[cell]?.serial === serial &&
      !again.has(cell) &&
      isInScope(cell)
    ) {
      found ??= feltBy(cell);
    }
    const { settings } = lineage.flows[at];
    for (const setting of settings) {
      if (!setting.isLast || ending !== 'error') {
        note(setting.state, setting.name, setterOf(setting, at));
      }
    }
    // Code that analysis cannot read has made these.
    for (const kind of settings.length ? [] : (observed?.settings ?? [])) {
      const setter =
        cell === undefined ? GONE : { cell, lastWithout: cell - 1 };
      note(SETTINGS[kind], SETTINGS[kind], setter);
    }
  });
  planned.forEach(cell => (found ??= feltBy(cell)));
  return found;
}
