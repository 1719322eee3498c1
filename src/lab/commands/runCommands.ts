// Commands that start and stop runs.
import { stopIcon } from '@jupyterlab/ui-components';
import { requireOptions } from '../../core/run/options';
import { InputError } from '../../core/util/errors';
import type { Environment } from '../run/environment';
import { runToHereIcon } from '../common/icons';
import { requirePanel } from '../run/lookup';
import type { NotebookRuns, RunRequest } from '../run/notebookRuns';
import type { RunRegistry } from '../run/registry';
import { findStale } from '../run/notebookWithLog';
import { askNumber } from '../views/numberDialog';
import { CELL, CHAPTER, PATH, RUN, type Arguments } from './arguments';
import { declare, type Declaration } from './declare';
import { Command } from '../common/commandIds';
import type { Target, Targets } from './targets';

interface RunDeclaration extends Omit<Declaration, 'execute'> {
  /** Null if a person was asked, and cancelled. */
  order(
    target: Target,
    args: Arguments
  ): RunRequest | Promise<RunRequest | null>;
}

async function askCount(
  { trans }: Environment,
  { panel }: Target,
  { interactive }: Arguments
): Promise<number | undefined> {
  if (interactive === false) {
    throw new InputError('The argument "count" is missing.');
  }
  const answer = await askNumber({
    kind: 'count',
    title: trans.__('Run First Cells'),
    label: trans.__('Number of cells'),
    hint: trans.__('Markdown cells count too.'),
    accept: trans.__('Run'),
    value: panel.content.activeCellIndex + 1
  });
  return answer?.value;
}

async function chapterOrder(
  runs: NotebookRuns,
  chapter: string,
  { interactive, withNeeded: given }: Arguments
): Promise<RunRequest | null> {
  // During a run the order is refused, whatever the answer.
  const withNeeded =
    given ??
    (interactive === false || runs.run
      ? undefined
      : await (await import('../run/preview')).offerNeeded(runs, chapter));
  return withNeeded === null
    ? null
    : { choice: { kind: 'chapter', chapter, withNeeded } };
}

export function addRunCommands(registry: RunRegistry, targets: Targets): void {
  const { env } = registry;
  const { trans } = env;

  function add(id: string, { order, takes, ...rest }: RunDeclaration): void {
    declare(env, id, {
      isEnabled: args => targets.peek(args) !== null,
      ...rest,
      takes: { ...RUN, ...takes },
      async execute(args) {
        const { interactive, wait = true } = args;
        const options = requireOptions('command', args);
        const target = await targets.resolve(args);
        const ordered = await order(target, args);
        if (!ordered) {
          return null;
        }
        const run = await target.runs.start({
          ...options,
          ...ordered,
          interactive
        });
        return wait ? run.done : run.report();
      }
    });
  }

  add(Command.runToCell, {
    label: trans.__('Run to Here'),
    caption: trans.__('Run from the top through this cell'),
    icon: args => (args.from || args.path ? runToHereIcon : undefined),
    takes: CELL,
    order: (target, args) => ({
      choice: { kind: 'to-cell', cell: targets.cellName(target, args) }
    })
  });
  add(Command.runNeeded, {
    label: trans.__('Run What This Cell Needs'),
    caption: trans.__('Run this cell and only the cells that it depends on'),
    takes: {
      ...CELL,
      preview: {
        type: 'boolean',
        description: 'False to run without first showing the cells to a person.'
      }
    },
    isEnabled: args => targets.peekCodeCell(args) !== null,
    order: (target, args) => ({
      choice: { kind: 'needed', cell: targets.cellName(target, args) },
      preview: args.preview ?? true
    })
  });
  add(Command.runChanged, {
    label: ({ from }) =>
      from ? trans.__('Run Changed for This Cell') : trans.__('Run Changed'),
    caption: trans.__(
      'Run the cells that it takes to get the result of a restart and a full run'
    ),
    takes: {
      ...CELL,
      cellId: {
        type: 'string',
        description:
          "A cell's id, or @N for the Nth cell, to run only what that cell needs."
      },
      preview: {
        type: 'boolean',
        description:
          'Whether to show the cells to a person first. By default, only if one of them is slow.'
      },
      rereadServers: {
        type: 'boolean',
        description:
          'True to also run the cells that read a server or a database, which cannot be watched.'
      }
    },
    isEnabled: args =>
      (args.from ? targets.peekCodeCell(args) : targets.peek(args)) !== null,
    async order(target, args) {
      const { runs } = target;
      const { cellId, from, interactive, preview } = args;
      const withRemote = args.rereadServers === true;
      const key =
        cellId === undefined && !from
          ? undefined
          : targets.cell(target, args).key;
      // During a run the order is refused, whatever the answer.
      if (interactive !== false && preview !== false && !runs.run) {
        const { previewChanged } = await import('../run/preview');
        if (!(await previewChanged(runs, key, preview === true, withRemote))) {
          return null;
        }
      }
      const cell = key && `@${runs.notebook.indexOf(key) + 1}`;
      return { choice: { kind: 'changed', cell, withRemote } };
    }
  });
  declare(env, Command.listStale, {
    label: trans.__('List Stale Cells'),
    caption: trans.__('Give the cells that are out of date, and why'),
    forPrograms: true,
    takes: PATH,
    async execute(args) {
      const { runs } = await targets.resolve(args);
      if (!runs.run) {
        await runs.logSync.sync();
      }
      return (await findStale(runs)).map(({ key, index, reason }) => ({
        index,
        id: runs.notebook.model(key)?.id ?? null,
        reason
      }));
    }
  });
  add(Command.runThroughChapter, {
    label: trans.__('Run Through Chapter'),
    caption: trans.__('Run from the top to the end of this chapter'),
    takes: CHAPTER,
    isVisible: args => targets.offersChapter(args),
    async order(target, args) {
      const chapter = await targets.chapterName(target, args);
      return { choice: { kind: 'through-chapter', chapter } };
    }
  });
  add(Command.runChapter, {
    label: trans.__('Run Only This Chapter'),
    caption: trans.__(
      'Run this chapter, and offer the cells above it that it needs'
    ),
    takes: {
      ...CHAPTER,
      withNeeded: {
        type: 'boolean',
        description:
          'True to also run the cells above that the chapter needs, as --only does, and false to run none. Without it, those that have not run go first, and a person is asked.'
      }
    },
    isVisible: args => targets.offersChapter(args),
    async order(target, args) {
      const chapter = await targets.chapterName(target, args);
      return chapterOrder(target.runs, chapter, args);
    }
  });
  add(Command.runTag, {
    label: trans.__('Run Cells with a Tag'),
    caption: trans.__('Run the cells that have this tag'),
    takes: {
      tag: { type: 'string', description: 'A tag that code cells have.' },
      withNeeded: {
        type: 'boolean',
        description:
          'True to also run the cells above that they need, as --tag does, and false to run none. Without it, those that have not run go first.'
      }
    },
    required: ['tag'],
    order: (_, { tag, withNeeded }) => ({
      choice: { kind: 'tag', tags: [tag!], withNeeded }
    })
  });
  add(Command.pick, {
    label: trans.__('Run to a Chapter or Cell…'),
    caption: trans.__('Search for a chapter, a tag or a cell to run'),
    takes: {},
    async order({ runs }, { interactive }) {
      if (interactive === false) {
        throw new InputError('The picker needs a person to pick.');
      }
      const { pickChoice } = await import('../views/picker');
      const choice = await pickChoice(runs);
      return choice?.kind === 'chapter'
        ? chapterOrder(runs, choice.chapter, {})
        : choice && { choice };
    }
  });
  add(Command.runFirst, {
    label: trans.__('Run First Cells…'),
    caption: trans.__('Run a number of cells from the top'),
    takes: {
      count: {
        type: 'integer',
        description:
          'How many cells, counting every type. Without it, a person is asked.'
      }
    },
    async order(target, args) {
      const count = args.count ?? (await askCount(env, target, args));
      return count === undefined ? null : { choice: { kind: 'first', count } };
    }
  });
  add(Command.runAll, {
    label: trans.__('Run All with Limits'),
    caption: trans.__('Run every cell, under time limits and safe mode'),
    takes: {},
    order: () => ({ choice: { kind: 'all' } })
  });
  add(Command.resume, {
    label: trans.__('Resume Run'),
    caption: trans.__('Go on from the cell where the last run ended'),
    takes: {},
    isEnabled(args) {
      const runs = targets.peek(args)?.runs;
      return (
        runs !== undefined && !runs.run && runs.lastRuns.resumesAt !== undefined
      );
    },
    order: () => ({ choice: { kind: 'resume' } })
  });
  add(Command.retryCell, {
    label: trans.__('Retry This Cell'),
    caption: trans.__('Run this cell, even if it timed out before'),
    takes: CELL,
    isEnabled: args => targets.peekCodeCell(args) !== null,
    order: (target, args) => ({
      choice: { kind: 'cell', cell: targets.cellName(target, args) },
      retry: true
    })
  });

  const stopping = (
    how: 'stop' | 'stopAfterCell'
  ): Omit<Declaration, 'label' | 'caption'> => ({
    takes: PATH,
    isEnabled: args => Boolean(targets.peek(args)?.runs.run),
    execute({ path }) {
      const { run } = registry.forPanel(requirePanel(env, path));
      run?.[how]();
      return run !== null;
    }
  });
  declare(env, Command.stop, {
    label: trans.__('Stop Run'),
    caption: trans.__('Interrupt the running cell and end the run'),
    icon: args => (args.path ? stopIcon : undefined),
    ...stopping('stop')
  });
  declare(env, Command.stopAfterCell, {
    label: trans.__('Stop After This Cell'),
    caption: trans.__('Let the running cell finish, then end the run'),
    ...stopping('stopAfterCell')
  });
}
