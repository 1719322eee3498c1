// `nbwarden mcp`: serves the tools on standard input and output.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { once } from 'node:events';
import { z } from 'zod';
import { version } from '../../../package.json';
import type { RunFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';
import { openKernels } from '../kernels/kernels';
import { Call } from './call';
import { Digest } from './digest';
import { executeCode } from './executeTool';
import { listChapters, listPendingApprovals } from './readTools';
import { runNotebook, verifyFolder } from './runTools';
import type { Tool } from './tool';
import { Workspace } from './workspace';

const DEFAULT_CEILING = 600;
const TOOLS: readonly Tool[] = [
  listChapters,
  runNotebook,
  verifyFolder,
  executeCode,
  listPendingApprovals
];

const INSTRUCTIONS =
  'Runs Jupyter notebooks with a time limit on each cell. Edit the notebook file with your own tools, then run it here. In safe mode, a cell that writes or deletes a file, starts a process or uses the network is blocked unless your user allowed that when starting this server. Do not work around a block: pass its message on to your user.';

/** Serves tools on standard input and output until the client goes. */
export async function serve(flags: RunFlags): Promise<number> {
  const workspace = await Workspace.open(flags.safe);
  const kernels = await openKernels(flags);
  const ceiling = flags.timeout ?? DEFAULT_CEILING;
  const server = new McpServer(
    { name: 'nbwarden', version },
    { instructions: INSTRUCTIONS }
  );
  const calls = new Map<Call, Promise<unknown>>();

  for (const { name, description, annotations, input, run } of TOOLS) {
    // An argument that we do not know is refused: an agent must not think that it took effect.
    const inputSchema = z.strictObject(input);
    server.registerTool(
      name,
      { description, annotations, inputSchema },
      async (given, extra): Promise<CallToolResult> => {
        const call = new Call(extra);
        const digest = new Digest();
        const answer = run(given, {
          flags,
          ceiling,
          workspace,
          kernels,
          call,
          digest
        });
        calls.set(call, answer);
        try {
          return digest.result(await answer);
        } finally {
          call.end();
          calls.delete(call);
        }
      }
    );
  }

  const interrupts = catchInterrupts();
  const ended = Promise.race([
    once(process.stdin, 'close'),
    once(process.stdin, 'end'),
    once(interrupts.signal, 'abort')
  ]);
  await server.connect(new StdioServerTransport());
  await ended;
  [...calls.keys()].forEach(call => call.cancel());
  await Promise.allSettled(calls.values());
  await kernels.close();
  return interrupts.exitCode() ?? 0;
}
