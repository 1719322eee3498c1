// What a tool is, and the arguments that several share.
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { JsonObject } from '../../core/util/json';
import type { RunFlags } from '../flags/flags';
import type { Kernels } from '../kernels/kernels';
import type { KeptKernels } from '../kept/keptKernels';
import type { EditBackups } from './backups';
import type { Call } from './call';
import type { Calls } from './calls';
import type { Consent } from './consent';
import type { Digest } from './digest';
import type { Workspace } from './workspace';

/** What all calls share. The flags and the workspace are fixed when the server starts. */
export interface Shared {
  readonly flags: RunFlags;
  /** The highest limit; zero or less for none. */
  readonly ceiling: number;
  readonly workspace: Workspace;
  readonly kernels: Kernels;
  readonly kept: KeptKernels;
  readonly calls: Calls;
  readonly consent: Consent;
  readonly backups: EditBackups;
}

/** All that a tool may use. */
export interface Context extends Shared {
  readonly call: Call;
  readonly digest: Digest;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly name: string;
  readonly description: string;
  readonly annotations: Required<Omit<ToolAnnotations, 'title'>>;
  /** It gets a `wait` argument, and answers `running` after that long. */
  readonly mayTakeLong?: true;
  readonly input: Shape;
  run(
    input: z.infer<z.ZodObject<Shape>>,
    context: Context
  ): Promise<JsonObject>;
}

/** Only ties the type of `run`'s input to the schema. */
export function tool<Shape extends z.ZodRawShape>(
  definition: Tool<Shape>
): Tool {
  return definition as Tool;
}

export const READS = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false
};

/** A cell may do whatever the user has allowed, and outputs may be replaced. */
export const RUNS = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true
};

/** Well inside the 30 or 60 s after which clients give up on a call. */
export const USUAL_WAIT = 25;

export const waitInput = z
  .number()
  .min(0)
  .max(3600)
  .optional()
  .describe(
    `Seconds after which the answer is "running", while the work goes on (default: ${USUAL_WAIT}).`
  );

export const cellInput = z
  .string()
  .min(1)
  .describe('A cell: its id, or @N counting from 1.');

export const pathInput = z
  .string()
  .min(1)
  .describe('Relative to the folder that the server was given.');

export const timeoutInput = (usual: number): z.ZodOptional<z.ZodNumber> =>
  z
    .number()
    .positive()
    .optional()
    .describe(
      `Seconds that each cell may take (default ${usual}), up to the ceiling that the user set.`
    );
