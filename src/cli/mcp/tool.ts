// What a tool is, and the arguments that several share.
import type { ToolAnnotations } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { JsonObject } from '../../core/util/json';
import type { RunFlags } from '../flags/flags';
import type { Kernels } from '../kernels/kernels';
import type { Call } from './call';
import type { Digest } from './digest';
import type { Workspace } from './workspace';

/** All that a tool may use. The flags and the workspace are fixed when the server starts. */
export interface Context {
  readonly flags: RunFlags;
  /** The highest limit; zero or less for none. */
  readonly ceiling: number;
  readonly workspace: Workspace;
  readonly kernels: Kernels;
  readonly call: Call;
  readonly digest: Digest;
}

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly name: string;
  readonly description: string;
  readonly annotations: ToolAnnotations;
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

export const pathInput = z
  .string()
  .min(1)
  .describe('Relative to the folder where the server was started.');

export const timeoutInput = (usual: number): z.ZodOptional<z.ZodNumber> =>
  z
    .number()
    .positive()
    .optional()
    .describe(
      `Seconds that each cell may take (default ${usual}), up to the ceiling that the user set.`
    );
