// The tools that run cells on a notebook's kept kernel, and restart it.
import { z } from 'zod';
import type { Choice } from '../../core/run/host';
import type { NotebookReport } from '../../core/run/report';
import { describeUnwatched } from '../../core/stale/wording';
import { InputError } from '../../core/util/errors';
import { ENGLISH } from '../../core/util/translator';
import { describeRenewal } from '../kept/keptNotebook';
import { publishDuring } from '../kept/publishing';
import { Recording } from '../notebook/recording';
import { Destination, withSaved } from '../notebook/save';
import { shown } from '../system/files';
import { nameCells, shortReport } from './answers';
import { namedBy } from './askedCells';
import { findNotebook, outletOf, placeOf, withPairInside } from './documents';
import { jobOf, runInput } from './job';
import { cellInput, pathInput, RUNS, tool } from './tool';

function choiceOf({
  cells,
  changed,
  alone,
  reread_servers: withRemote
}: {
  cells?: string[];
  changed: boolean;
  alone: boolean;
  reread_servers: boolean;
}): Choice {
  if (!changed && cells) {
    return { kind: 'cells', cells, withNeeded: alone ? false : undefined };
  }
  if (changed && alone) {
    throw new InputError('`alone` goes with `cells`, and not with `changed`.');
  }
  if (!changed || (cells && cells.length > 1)) {
    throw new InputError(
      'Give `cells`, or `changed: true`, or both with one cell to run only what that cell needs.'
    );
  }
  return { kind: 'changed', cell: cells?.[0], withRemote };
}

/** The cells that ran only because the named ones needed them. */
function ranFirst(
  named: ReadonlySet<number>,
  report: NotebookReport
): string | undefined {
  const others = report.cells.filter(
    ({ index, status }) => status === 'ok' && !named.has(index)
  );
  return others.length ? nameCells(others) : undefined;
}

export const runCells = tool({
  name: 'run_cells',
  description:
    'Run cells on the notebook\'s kept kernel, which starts at first use and keeps its variables between calls. Prefer `changed: true`: it runs the cells that it takes to bring the kernel up to date, which at first is all. Failures come with line and traceback, and cells that passed are only counted. Only the status "passed" means that every chosen cell succeeded.',
  annotations: RUNS,
  mayTakeLong: true,
  input: {
    path: pathInput,
    cells: z
      .array(cellInput)
      .min(1)
      .optional()
      .describe(
        'These cells, in notebook order. If the kernel lacks something that they need, the cells that give it run first. With `changed`, one cell: only what is out of date for it.'
      ),
    changed: z
      .boolean()
      .default(false)
      .describe(
        "Run what is out of date, also through a change to a data file or to one of the project's modules."
      ),
    reread_servers: z
      .boolean()
      .default(false)
      .describe(
        'With `changed`: also run the cells that read a server or a database, which cannot be watched.'
      ),
    alone: z
      .boolean()
      .default(false)
      .describe(
        'Run no cell but those in `cells`, even if the kernel lacks what they need.'
      ),
    show_outputs: z
      .boolean()
      .default(false)
      .describe('Also answer with the outputs of the cells that passed.'),
    ...runInput
  },
  async run(input, context) {
    const { call, digest, consent } = context;
    const choice = choiceOf(input);
    const kept = context.kept.of(placeOf(input.path, context));
    call.progress(0, 1, 'waiting for an earlier call on this notebook');
    const { found, job, report, answer } = await kept.exclusively(
      call.signal,
      async () => {
        call.progress(0, 1, 'starting');
        const found = await findNotebook(input.path, context);
        if (input.write_outputs && !found.open) {
          // It throws now, before a long run, if the outputs have no place.
          new Destination(withPairInside(found.file, context.workspace));
        }
        const recording = new Recording(found.file);
        const job = await jobOf(found, recording, choice, input, context);
        let newKernel: string | undefined;
        const running = kept.run(recording, {
          ...job,
          onRenewal: renewal => (newKernel = describeRenewal(renewal))
        });
        const saved = input.write_outputs
          ? await publishDuring(running, kept.results, recording, {
              ...outletOf(found.file, context),
              refills: input.changed
            })
          : undefined;
        const report = withSaved(await running, saved);
        const named = namedBy(choice, recording.cells());
        const off = newKernel && kept.landlock?.off;
        const answer = {
          ...shortReport(
            report,
            recording.cells(),
            input.show_outputs,
            named,
            digest
          ),
          ranFirst:
            choice.kind === 'cells' ? ranFirst(named, report) : undefined,
          unwatched:
            report.unwatched &&
            `${describeUnwatched(ENGLISH, report.unwatched)} Pass reread_servers: true to run that again.`,
          newKernel,
          kernelEnded:
            kept.hasKernel || !report.cells.length
              ? undefined
              : 'Its variables are gone. The next call starts a new kernel.',
          landlock: off ? `off: ${off}` : undefined,
          saved: report.saved ?? undefined,
          unsaved: report.unsaved,
          backup: report.backup
        };
        return { found, job, report, answer };
      }
    );
    return {
      ...answer,
      approval: await consent.ask(found, job.project, report, context)
    };
  }
});

export const restartKernel = tool({
  name: 'restart_kernel',
  description:
    "End a notebook's kept kernel, with its variables and any cell that it is running. The next call starts a new one. It never touches the kernel that your user has in Jupyter.",
  annotations: { ...RUNS, idempotentHint: true, openWorldHint: false },
  input: { path: pathInput },
  async run({ path }, context) {
    const place = placeOf(path, context);
    const kept = context.kept.of(place);
    const restarted = kept.end('restarted');
    return {
      restarted,
      message: restarted
        ? 'The variables are gone. The next call starts a new kernel.'
        : `${shown(place)} has no kept kernel, and no other is restarted.`
    };
  }
});
