// The tools that run notebooks on fresh kernels.
import { emptyReport } from '../../core/run/reportBuilder';
import { faultOf } from '../../core/run/reasons';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { numberedCells } from '../../core/notebook/injected';
import { findCell } from '../../core/notebook/naming';
import { InputError } from '../../core/util/errors';
import { asObject, asObjects, asStrings } from '../../core/util/json';
import type { Choice } from '../../core/run/host';
import { combineReports, isSettled } from '../../core/run/report';
import { ignoredFields } from '../../core/verify/discovery';
import { LastTimes } from '../cache/lastTimes';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import { findNotebooks } from '../headless/discovery';
import { publishDuring } from '../kept/publishing';
import { Results } from '../kept/results';
import { INJECTED_TAG, readNotebookFile } from '../notebook/file';
import { destFor } from '../parameters/destName';
import { givenAsJson } from '../parameters/given';
import { openerFor, withParameters } from '../parameters/inject';
import { Recording } from '../notebook/recording';
import { Destination, withSaved, type SavedReport } from '../notebook/save';
import { whyLandlockIsOff } from '../headless/landlock';
import { landlockOfJob, runFile, type FileJob } from '../headless/runFile';
import { jobsFor, verifyFiles } from '../headless/verifyFiles';
import { agentAdvice } from './advice';
import { namedBy } from './askedCells';
import {
  findNotebook,
  outletOf,
  withPairInside,
  type Found
} from './documents';
import { jobOf, optionInputs, optionsFrom, runInput } from './job';
import {
  cellInput,
  pathInput,
  RUNS,
  timeoutInput,
  tool,
  type Context
} from './tool';

const name = (description: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).optional().describe(description);

const choiceInput = {
  to_cell: name(
    'From the top through this cell: its id, or @N counting from 1.'
  ),
  first: z
    .int()
    .positive()
    .optional()
    .describe('The first N cells of any type.'),
  through_chapter: name('From the top to the end of this chapter.'),
  only_chapter: name('This chapter, and the cells above it that it needs.'),
  tag: name(
    'The cells with this tag, and the cells above them that they need.'
  ),
  needed: name(
    'This cell (id or @N), and only the cells above it that it needs.'
  )
};

function choiceFrom(input: z.infer<z.ZodObject<typeof choiceInput>>): Choice {
  const { to_cell, first, through_chapter, only_chapter, tag, needed } = input;
  const candidates: (Choice | '' | 0 | undefined)[] = [
    to_cell && { kind: 'to-cell', cell: to_cell },
    first && { kind: 'first', count: first },
    through_chapter && { kind: 'through-chapter', chapter: through_chapter },
    only_chapter && {
      kind: 'chapter',
      chapter: only_chapter,
      withNeeded: true
    },
    tag && { kind: 'tag', tags: [tag], withNeeded: true },
    needed && { kind: 'needed', cell: needed }
  ];
  const [choice, another] = candidates.filter(Boolean) as Choice[];
  if (another) {
    throw new InputError(
      `Give at most one of ${Object.keys(choiceInput).join(', ')}.`
    );
  }
  return choice ?? { kind: 'all' };
}

const parameterInput = {
  parameters: z
    .record(z.string(), z.json())
    .optional()
    .describe('Values for the names in the cell tagged "parameters".'),
  secrets: z
    .array(z.string())
    .optional()
    .describe(
      'Parameters to take from environment variables of the same name, and to hide in all output.'
    )
};

/** Without --edit an agent changes no cell, so `dest` replaces nothing but an earlier run's result. */
function placeForResult(dest: string, { workspace }: Context): string {
  const place = workspace.resolve(dest);
  const isResult = (): boolean =>
    asObjects(readNotebookFile(place).content.cells).some(({ metadata }) =>
      asStrings(asObject(metadata).tags).includes(INJECTED_TAG)
    );
  if (!place.endsWith('.ipynb') || (existsSync(place) && !isResult())) {
    throw new InputError(
      `Cannot save as ${dest}. Give the name of a new .ipynb file, or of the result of an earlier run with parameters.`
    );
  }
  return place;
}

async function landlockField(
  notebooks: readonly string[],
  { kernels, flags, workspace }: Context
): Promise<{ landlock?: string }> {
  const off = await whyLandlockIsOff(
    kernels,
    flags,
    notebooks,
    workspace.projectFile
  );
  return off ? { landlock: `off: ${off}` } : {};
}

async function runAndSave(
  { file, open }: Found,
  recording: Recording,
  job: FileJob,
  dest: string | undefined,
  context: Context
): Promise<SavedReport> {
  if (open && !dest) {
    const results = new Results();
    results.begin(recording);
    const running = runFile(recording, job).then(report => {
      results.end(report.cells);
      return report;
    });
    const saved = await publishDuring(
      running,
      results,
      recording,
      outletOf(file, context)
    );
    return withSaved(await running, saved);
  }
  const destination = new Destination(
    dest ? file : withPairInside(file, context.workspace),
    dest
  );
  const report = await destination.saveDuring(
    recording,
    runFile(recording, job)
  );
  return withSaved(report, destination.save(recording, report));
}

export const runNotebook = tool({
  name: 'run_notebook',
  description:
    'Run a notebook, or part of it, on a fresh kernel, and get each cell\'s status and output. Choose cells with at most one of to_cell, first, through_chapter, only_chapter, tag and needed; the default is all. Only the status "passed" means that every chosen cell succeeded. The file stays as it is unless write_outputs is true.',
  annotations: RUNS,
  mayTakeLong: true,
  input: {
    path: pathInput,
    ...choiceInput,
    ...runInput,
    ...parameterInput,
    images: z
      .array(cellInput)
      .optional()
      .describe(
        'The cells whose images to send. Default: those of the cell, chapter or tag that the call names.'
      ),
    dest: name(
      'Save the result in this new notebook. {name} stands for a parameter.'
    )
  },
  async run(input, context) {
    const { consent, digest } = context;
    const given = givenAsJson(input.parameters, input.secrets);
    const plain = await findNotebook(input.path, context);
    const found = { ...plain, file: await withParameters(plain.file, given) };
    const dest =
      input.dest && placeForResult(destFor(input.dest, given), context);
    if (input.write_outputs && !dest && found.file.injection) {
      throw new InputError('A run with parameters is saved only to `dest`.');
    }
    const recording = new Recording(found.file);
    const choice = choiceFrom(input);
    const cells = numberedCells(recording.cells());
    const withImages = input.images
      ? new Set(input.images.map(name => findCell(cells, name)))
      : namedBy(choice, cells);
    const job = await jobOf(found, recording, choice, input, context);
    const report =
      input.write_outputs || dest
        ? await runAndSave(found, recording, job, dest, context)
        : withSaved(await runFile(recording, job));
    // What the person approved in this session may have turned it off too.
    const off = (await landlockOfJob(recording, job))?.off;
    return {
      ...(off && { landlock: `off: ${off}` }),
      ...(await landlockField([found.file.path], context)),
      ...digest.report(report, withImages),
      approval: await consent.ask(found, job.project, report, context)
    };
  }
});

export const verifyFolder = tool({
  name: 'verify_folder',
  description:
    'Check that every notebook in a folder runs, each on a fresh kernel, as CI would. It writes nothing, and lists only the cells that did not succeed.',
  annotations: RUNS,
  mayTakeLong: true,
  input: {
    path: pathInput.default('.'),
    ...optionInputs(true),
    ...parameterInput,
    timeout: timeoutInput(VERIFY_OPTIONS.defaultTimeout)
  },
  async run(input, context) {
    const { workspace, kernels, flags, call, digest } = context;
    const { found, ignored } = await findNotebooks(
      [workspace.resolve(input.path)],
      {}
    );
    const inside = found.filter(file => workspace.contains(file));
    let finished = 0;
    call.progress(0, inside.length, 'verifying');
    const times = new LastTimes();
    const reports = await verifyFiles(inside, {
      times,
      kernels,
      flags,
      open: await openerFor(
        inside,
        givenAsJson(input.parameters, input.secrets)
      ),
      jobs: jobsFor(inside.length),
      signal: call.signal,
      advice: file => agentAdvice(kernels.local ? dirname(file.path) : null),
      projectFile: workspace.projectFile,
      optionsFor: () => optionsFrom(input, context, 'verify'),
      onFinished: ({ path, status }) =>
        call.progress(++finished, inside.length, `${path} ${status}`)
    });
    times.save();
    const outside = found
      .filter(file => !workspace.contains(file))
      .map(file =>
        emptyReport(
          file,
          'failed',
          faultOf('it is a link that leads out of the folder')
        )
      );
    const { notebooks, ...whole } = combineReports([...reports, ...outside]);
    return {
      ...(await landlockField(inside, context)),
      ...whole,
      notebooks: notebooks.map(report =>
        digest.report(
          report,
          new Set(),
          report.cells.filter(
            cell => !isSettled(cell) && cell.status !== 'not-run'
          )
        )
      ),
      ...ignoredFields(ignored)
    };
  }
});
