// The terms on which an agent's call runs a notebook, on a fresh kernel or a kept one.
import { dirname } from 'node:path';
import { z } from 'zod';
import { numberedCells } from '../../core/notebook/injected';
import type { Choice, RunOptions } from '../../core/run/host';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import {
  declaredAt,
  readOptions,
  requireOptions,
  spelled,
  type OptionType
} from '../../core/run/options';
import type { JsonObject } from '../../core/util/json';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import type { FileJob } from '../headless/fileRun';
import type { Recording } from '../notebook/recording';
import { visibleText } from '../terminal/cellLog';
import { agentAdvice } from './advice';
import { Digest } from './digest';
import type { Found } from './documents';
import { timeoutInput, type Context } from './tool';

/** Of the running cell's output, in an answer of `running`. */
const LAST_CHARACTERS = 500;

const SCHEMAS: Record<OptionType, z.ZodType> = {
  switch: z.boolean(),
  seconds: z.number().positive(),
  size: z.union([z.string(), z.number()]),
  tags: z.array(z.string())
};

/** The run options that a tool takes. Where the server has a flag for one, that is its default. */
export function optionInputs(isVerify: boolean): object {
  const inputs = declaredAt('tool')
    .filter(([, { places }]) => !isVerify || places.includes('verify'))
    .map(([name, { type, help, places, default: usual }]) => [
      spelled(name, '_'),
      (usual === undefined || places.includes('mcp')
        ? SCHEMAS[type].optional()
        : SCHEMAS[type].default(usual)
      ).describe(`${help}.`)
    ]);
  return Object.fromEntries(inputs);
}

export const runInput = {
  timeout: timeoutInput(DEFAULT_TIMEOUT),
  ...optionInputs(false),
  write_outputs: z
    .boolean()
    .default(false)
    .describe('Save the outputs in the notebook.')
};

/** `flagsOf` says which of the server's flags count. Its `--timeout` is the ceiling. */
export function optionsFrom(
  input: JsonObject & { timeout?: number },
  { flags, ceiling }: Context,
  flagsOf: 'mcp' | 'verify'
): RunOptions {
  const given = declaredAt('tool').map(([name]) => [
    name,
    input[spelled(name, '_')]
  ]);
  return {
    ...VERIFY_OPTIONS,
    ...readOptions(flagsOf, flags),
    ...requireOptions('tool', Object.fromEntries(given)),
    timeout: input.timeout,
    ceiling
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
      ...optionsFrom(input, context, 'mcp'),
      choice,
      defaultTimeout: DEFAULT_TIMEOUT,
      fingerprints: 'honour',
      usesResults: true,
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
