// The tools that run a snippet, in a person's live kernel or else in a kept one.
import { dirname } from 'node:path';
import { z } from 'zod';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { InputError } from '../../core/util/errors';
import { asObject, asObjects } from '../../core/util/json';
import { notEvaluated } from '../../kernel/evaluate';
import {
  evaluateLive,
  type LiveEvaluation,
  type Snippet
} from '../headless/evaluateLive';
import { evaluateKept } from '../kept/evaluateKept';
import { describeRenewal } from '../kept/keptNotebook';
import { shown } from '../system/files';
import { agentAdvice } from './advice';
import { findNotebook, placeOf } from './documents';
import {
  pathInput,
  READS,
  RUNS,
  timeoutInput,
  tool,
  type Context
} from './tool';

const VARIABLES_TYPE = 'application/vnd.nbwarden.variables';
const VARIABLES_SECONDS = 10;
const MOST_VARIABLES = 200;

interface Placed extends LiveEvaluation {
  readonly kernel?: 'live' | 'kept';
  readonly newKernel?: string;
}

type Code = Pick<Snippet, 'code' | 'timeout' | 'readOnly'>;

function snippetOf(code: Code, { flags, ceiling, call }: Context): Snippet {
  return { ...code, flags, ceiling, signal: call.signal, advice: agentAdvice };
}

/** Without `notebook` in the result, there was no such kernel. */
async function inLiveKernel(
  code: Code,
  notebook: string | undefined,
  context: Context
): Promise<Placed> {
  const { workspace, flags } = context;
  const evaluation = await evaluateLive({
    ...snippetOf(code, context),
    notebook: notebook && workspace.resolve(notebook),
    server: flags.server,
    projectFile: workspace.projectFile,
    admits: file => workspace.contains(file)
  });
  return evaluation.notebook ? { ...evaluation, kernel: 'live' } : evaluation;
}

async function inKeptKernel(
  code: Code,
  path: string,
  context: Context
): Promise<Placed> {
  const { kernels, consent } = context;
  const found = await findNotebook(path, context);
  const { file } = found;
  let newKernel: string | undefined;
  const evaluation = await evaluateKept(context.kept.of(file.path), file, {
    ...snippetOf(code, context),
    kernels,
    project: await consent.project(found, context),
    folder: kernels.local ? dirname(file.path) : null,
    onRenewal: renewal => (newKernel = describeRenewal(renewal))
  });
  return { ...evaluation, notebook: file.name, kernel: 'kept', newKernel };
}

function onlyKept({ kept }: Context): string | undefined {
  const paths = kept.running();
  if (paths.length > 1) {
    throw new InputError(
      [
        'Several kernels are kept. Name a notebook:',
        ...paths.map(path => `  ${shown(path)}`)
      ].join('\n')
    );
  }
  return paths[0];
}

export const executeCode = tool({
  name: 'execute_code',
  description:
    "Run a Python snippet with a notebook's variables: in the live kernel if your user has the notebook open in Jupyter, else in its kept kernel. The notebook and its history stay as they are, but variables that you set or change stay changed. It never interrupts a running cell. `error` is empty on success.",
  annotations: RUNS,
  mayTakeLong: true,
  input: {
    code: z.string(),
    notebook: pathInput
      .optional()
      .describe('Needed if more than one notebook has a kernel.'),
    kernel: z
      .enum(['live', 'kept'])
      .optional()
      .describe(
        'Only this one. Pass "kept" to see what run_cells did to a notebook that is open in Jupyter.'
      ),
    timeout: timeoutInput(DEFAULT_TIMEOUT)
  },
  async run({ notebook, kernel, code: source, timeout }, context) {
    const code = { code: source, timeout };
    const { call, digest } = context;
    call.progress(0, 1, 'running');
    let evaluation: Placed =
      kernel === 'kept'
        ? notEvaluated(
            'no active kernel: call run_cells first, or name a notebook.'
          )
        : await inLiveKernel(code, notebook, context);
    const path =
      !evaluation.kernel &&
      kernel !== 'live' &&
      (notebook ?? onlyKept(context));
    if (path) {
      evaluation = await inKeptKernel(code, path, context);
    }
    const { error, result, stdout, stderr, outputs } = evaluation;
    return {
      ...evaluation,
      error: digest.text(error),
      result: result && digest.text(result),
      stdout: digest.text(stdout),
      stderr: digest.text(stderr),
      outputs: digest.outputs(outputs, true)
    };
  }
});

export const listVariables = tool({
  name: 'list_variables',
  description:
    "List the variables in a notebook's kept kernel, with types, shapes, columns and sizes in bytes. Without a kept kernel, those of the live kernel that your user has in Jupyter.",
  annotations: READS,
  input: { path: pathInput },
  async run({ path }, context) {
    const { SOURCES } = await import('../../kernel/sources.generated');
    const code = {
      // In a namespace of its own, and whatever the notebook has named `exec`.
      code: `__import__('builtins').exec(${JSON.stringify(SOURCES.variables)}, {'__name__': 'nbwarden_variables'})`,
      timeout: VARIABLES_SECONDS,
      readOnly: true
    };
    const { hasKernel } = context.kept.of(placeOf(path, context));
    const { status, error, outputs, kernel, newKernel } = await (
      hasKernel ? inKeptKernel : inLiveKernel
    )(code, path, context);
    if (!kernel) {
      return {
        variables: [],
        message:
          'The notebook has no kernel, so no variables. Call run_cells first.'
      };
    }
    const listing = outputs
      .map(output => asObject(output.data)[VARIABLES_TYPE])
      .findLast(Boolean);
    if (typeof listing !== 'string') {
      throw new InputError(
        `The variables could not be listed (${status}): ${context.digest.text(error)}`
      );
    }
    const variables = asObjects(JSON.parse(listing));
    return {
      kernel,
      newKernel,
      // The newest are the likeliest to matter.
      variables: variables.slice(-MOST_VARIABLES),
      variablesLeftOut:
        Math.max(0, variables.length - MOST_VARIABLES) || undefined
    };
  }
});
