// The tool that runs a snippet in a live kernel.
import { z } from 'zod';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { evaluateLive } from '../headless/evaluateLive';
import { agentAdvice } from './advice';
import { pathInput, timeoutInput, tool } from './tool';

export const executeCode = tool({
  name: 'execute_code',
  description:
    "Run a Python snippet in the live kernel of a notebook that your user has open in Jupyter, with its variables. The notebook and its history stay as they are, but variables that you set or change stay changed. It never interrupts the user's own cell. `error` is empty on success.",
  annotations: { destructiveHint: false },
  input: {
    code: z.string(),
    notebook: pathInput
      .optional()
      .describe('Needed if more than one notebook has a kernel.'),
    timeout: timeoutInput(DEFAULT_TIMEOUT)
  },
  async run({ code, notebook, timeout }, context) {
    const { workspace, flags, ceiling, call, digest } = context;
    call.progress(0, 1, 'running');
    const evaluation = await evaluateLive({
      code,
      notebook: notebook && workspace.resolve(notebook),
      server: flags.server,
      timeout,
      ceiling,
      flags,
      signal: call.signal,
      advice: agentAdvice,
      projectFile: workspace.projectFile,
      admits: file => workspace.contains(file)
    });
    const { error, result, stdout, stderr, outputs } = evaluation;
    return {
      ...evaluation,
      error: digest.text(error),
      result: result && digest.text(result),
      stdout: digest.text(stdout),
      stderr: digest.text(stderr),
      outputs: digest.outputs(outputs)
    };
  }
});
