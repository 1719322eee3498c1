// The tools that run notebooks on fresh kernels.
import { emptyReport } from '../../core/run/reportBuilder';
import { faultOf } from '../../core/run/reasons';
import { dirname } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../core/util/errors';
import type { Choice, RunOptions } from '../../core/run/host';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { combineReports, isSettled } from '../../core/run/report';
import { ignoredFields } from '../../core/verify/discovery';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import { findNotebooks } from '../headless/discovery';
import { runOptionsOf } from '../flags/flags';
import { readNotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import { Destination, withSaved } from '../notebook/save';
import { whyLandlockIsOff } from '../headless/landlock';
import { runFile } from '../headless/runFile';
import { jobsFor, verifyFiles } from '../headless/verifyFiles';
import { agentAdvice } from './advice';
import { pathInput, timeoutInput, tool, type Context } from './tool';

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

const commonInput = {
  timeout: timeoutInput(DEFAULT_TIMEOUT),
  keep_going: z.boolean().default(false).describe('Go on after a cell fails.')
};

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

function optionsFrom(
  { timeout, keep_going }: z.infer<z.ZodObject<typeof commonInput>>,
  { flags, ceiling }: Context
): RunOptions {
  return {
    ...VERIFY_OPTIONS,
    ...runOptionsOf(flags),
    timeout,
    ceiling,
    keepGoing: keep_going
  };
}

export const runNotebook = tool({
  name: 'run_notebook',
  description:
    'Run a notebook, or part of it, on a fresh kernel, and get each cell\'s status and output. Choose cells with at most one of to_cell, first, through_chapter, only_chapter, tag and needed; the default is all. Only the status "passed" means that every chosen cell succeeded. The file stays as it is unless write_outputs is true.',
  annotations: { destructiveHint: false },
  input: {
    path: pathInput,
    ...choiceInput,
    ...commonInput,
    retry: z
      .boolean()
      .default(false)
      .describe('Also run cells that the file marks as having timed out.'),
    write_outputs: z
      .boolean()
      .default(false)
      .describe('Save the outputs in the notebook.')
  },
  async run(input, context) {
    const { workspace, kernels, flags, call, digest } = context;
    const file = readNotebookFile(workspace.resolve(input.path));
    const destination = input.write_outputs ? new Destination(file) : undefined;
    const recording = new Recording(file);
    const running = runFile(recording, {
      kernels,
      flags,
      project: workspace.project(file.path),
      options: {
        ...optionsFrom(input, context),
        choice: choiceFrom(input),
        defaultTimeout: DEFAULT_TIMEOUT,
        fingerprints: input.retry ? 'retry' : 'honour',
        localImports: true,
        outputs: true
      },
      admission: 'guarded',
      signal: call.signal,
      advice: agentAdvice(kernels.local ? dirname(file.path) : null),
      onProgress({ position, turns, chapter }) {
        const where = `cell ${position + 1} of ${turns.length}`;
        call.progress(
          position,
          turns.length,
          chapter ? `${where}, in ${chapter}` : where
        );
      }
    });
    const report = await (destination?.saveDuring(recording, running) ??
      running);
    const saved = withSaved(report, destination?.save(recording, report));
    return {
      ...(await landlockField([file.path], context)),
      ...digest.report(saved)
    };
  }
});

export const verifyFolder = tool({
  name: 'verify_folder',
  description:
    'Check that every notebook in a folder runs, each on a fresh kernel, as CI would. It writes nothing, and lists only the cells that did not succeed.',
  annotations: { destructiveHint: false },
  input: {
    path: pathInput.default('.'),
    ...commonInput,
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
    const reports = await verifyFiles(inside, {
      kernels,
      flags,
      jobs: jobsFor(inside.length),
      signal: call.signal,
      advice: file => agentAdvice(kernels.local ? dirname(file.path) : null),
      projectFile: workspace.projectFile,
      optionsFor: () => optionsFrom(input, context),
      onFinished: ({ path, status }) =>
        call.progress(++finished, inside.length, `${path} ${status}`)
    });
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
          report.cells.filter(
            cell => !isSettled(cell) && cell.status !== 'not-run'
          )
        )
      ),
      ...ignoredFields(ignored)
    };
  }
});
