// The terms on which an agent's call runs a notebook, on a fresh kernel or a kept one.
import { dirname } from 'node:path';
import { z } from 'zod';
import { numberedCells } from '../../core/notebook/injected';
import type { Choice, RunOptions } from '../../core/run/host';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import { runOptionsOf } from '../flags/flags';
import type { FileJob } from '../headless/fileRun';
import type { Recording } from '../notebook/recording';
import { visibleText } from '../terminal/cellLog';
import { agentAdvice } from './advice';
import { Digest } from './digest';
import type { Found } from './documents';
import { timeoutInput, type Context } from './tool';

/** Of the running cell's output, in an answer of `running`. */
const LAST_CHARACTERS = 500;

export const commonInput = {
  timeout: timeoutInput(DEFAULT_TIMEOUT),
  keep_going: z.boolean().default(false).describe('Go on after a cell fails.')
};

export const runInput = {
  ...commonInput,
  retry: z
    .boolean()
    .default(false)
    .describe('Also run cells that the file marks as having timed out.'),
  write_outputs: z
    .boolean()
    .default(false)
    .describe('Save the outputs in the notebook.')
};

export function optionsFrom(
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

export async function jobOf(
  found: Found,
  recording: Recording,
  choice: Choice,
  input: z.infer<z.ZodObject<typeof runInput>>,
  context: Context
): Promise<FileJob> {
  const { kernels, flags, call, consent } = context;
  return {
    kernels,
    flags,
    project: await consent.project(found, context),
    options: {
      ...optionsFrom(input, context),
      choice,
      defaultTimeout: DEFAULT_TIMEOUT,
      fingerprints: input.retry ? 'retry' : 'honour',
      localImports: true,
      outputs: true
    },
    admission: 'guarded',
    signal: call.signal,
    advice: agentAdvice(
      kernels.local ? dirname(found.file.path) : null,
      consent.canAsk(found)
    ),
    onProgress({ position, turns, chapter, current }) {
      const where = `cell ${Math.min(position + 1, turns.length)} of ${turns.length}`;
      call.progress(
        position,
        turns.length,
        chapter ? `${where}, in ${chapter}` : where
      );
      call.status = () => {
        const last =
          current === null ? undefined : recording.outputs(current).at(-1);
        const index = numberedCells(recording.cells()).findIndex(
          ({ key }) => key === current
        );
        return {
          cell: index < 0 ? undefined : `@${index + 1}`,
          lastOutput:
            last && new Digest().text(visibleText(last), LAST_CHARACTERS)
        };
      };
    }
  };
}
