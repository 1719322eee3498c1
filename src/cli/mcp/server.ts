// `nbwarden mcp`: serves the tools on standard input and output.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { version } from '../../../package.json';
import type { RunFlags } from '../flags/flags';
import { KeptKernels } from '../kept/keptKernels';
import { openKernels } from '../kernels/kernels';
import { catchInterrupts } from '../system/interrupts';
import { EditBackups } from './backups';
import { Call } from './call';
import { Calls } from './calls';
import { Consent } from './consent';
import { Digest } from './digest';
import { deleteCell, editCell, insertCell, moveCell } from './editTools';
import { restartKernel, runCells } from './keptTools';
import { readNotebook } from './readNotebookTool';
import { listChapters, listPendingApprovals } from './readTools';
import { refuseWholeDisk } from './root';
import { runNotebook, verifyFolder } from './runTools';
import { executeCode, listVariables } from './snippetTools';
import { USUAL_WAIT, waitInput, type Shared, type Tool } from './tool';
import { awaitRun, stopRun } from './waitTools';
import { Workspace } from './workspace';

export interface McpFlags extends RunFlags {
  readonly root?: string;
  readonly edit?: boolean;
  readonly maxKernels?: number;
  readonly idleTimeout?: number;
}

const DEFAULT_CEILING = 600;
const DEFAULT_MOST_KERNELS = 4;
const DEFAULT_IDLE_SECONDS = 1800;
/** When the server ends, a cell on a kept kernel has this long to stop. */
const LAST_WAIT_MS = 1000;

const TOOLS: readonly Tool[] = [
  readNotebook,
  listChapters,
  runCells,
  listVariables,
  executeCode,
  restartKernel,
  runNotebook,
  verifyFolder,
  awaitRun,
  stopRun,
  listPendingApprovals
];
const EDITING_TOOLS = [editCell, insertCell, deleteCell, moveCell];

function instructions(canEdit: boolean): string {
  const editing = canEdit
    ? 'mend it with edit_cell'
    : 'edit the file with your own tools';
  return `Runs Jupyter notebooks with a time limit on each cell. To work on one, call run_cells with changed: true, look into a failure with execute_code, ${editing}, and call run_cells again: the kernel stays, so only what is out of date runs. In safe mode, a cell that writes or deletes a file, starts a process or uses the network is blocked unless your user has allowed that. Do not work around a block: pass its message on to your user.`;
}

function register(server: McpServer, tool: Tool, shared: Shared): void {
  const { name, description, annotations, input, mayTakeLong } = tool;
  // An argument that we do not know is refused: an agent must not think that it took effect.
  const inputSchema = z.strictObject(
    mayTakeLong ? { ...input, wait: waitInput } : input
  );
  server.registerTool(
    name,
    { description, annotations, inputSchema },
    async (given, extra): Promise<CallToolResult> => {
      const call = new Call(call =>
        tool.run(given, { ...shared, call, digest: call.digest })
      );
      const seconds = (given.wait as number | undefined) ?? USUAL_WAIT;
      const detach = call.attach(extra);
      shared.calls.add(call);
      try {
        const answer = await (mayTakeLong
          ? shared.calls.answerOf(call, seconds)
          : call.answer);
        // The images belong to the call's own answer, not to `running`.
        return await (call.hasEnded ? call.digest : new Digest()).result(
          answer
        );
      } finally {
        detach();
      }
    }
  );
}

/** Serves tools on standard input and output until the client goes. */
export async function serve(flags: McpFlags): Promise<number> {
  if (flags.root === undefined) {
    refuseWholeDisk();
  }
  const workspace = await Workspace.open(flags.safe);
  const server = new McpServer(
    { name: 'nbwarden', version },
    { instructions: instructions(flags.edit ?? false) }
  );
  const shared: Shared = {
    flags,
    ceiling: flags.timeout ?? DEFAULT_CEILING,
    workspace,
    kernels: await openKernels(flags),
    kept: new KeptKernels(
      flags.maxKernels ?? DEFAULT_MOST_KERNELS,
      flags.idleTimeout ?? DEFAULT_IDLE_SECONDS
    ),
    calls: new Calls(),
    consent: new Consent(server.server),
    backups: new EditBackups(workspace)
  };
  for (const tool of [...TOOLS, ...(flags.edit ? EDITING_TOOLS : [])]) {
    register(server, tool, shared);
  }

  const interrupts = catchInterrupts();
  const ended = Promise.race([
    once(process.stdin, 'close'),
    once(process.stdin, 'end'),
    once(interrupts.signal, 'abort')
  ]);
  await server.connect(new StdioServerTransport());
  await ended;
  const cancelled = shared.calls.cancelAll();
  await Promise.race([cancelled, sleep(LAST_WAIT_MS, null, { ref: false })]);
  shared.kept.close();
  await cancelled;
  await shared.kernels.close();
  return interrupts.exitCode() ?? 0;
}
