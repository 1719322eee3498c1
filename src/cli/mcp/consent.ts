// Takes what the guard blocked to the person, in JupyterLab or through the MCP client, and keeps their answers.
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { numberedCells } from '../../core/notebook/injected';
import type { CellReport, NotebookReport } from '../../core/run/report';
import type { CellApproval } from '../../core/safety/approvals';
import type { Block } from '../../core/safety/policy';
import { isFromReview } from '../../core/safety/review';
import { messageOf } from '../../core/util/errors';
import { hashCode } from '../../core/notebook/cacheLine';
import { NotebookReview } from '../headless/notebookReview';
import type { Project } from '../headless/project';
import { describeRight } from '../terminal/grants';
import { inline } from '../terminal/screen';
import type { Found } from './documents';
import type { Context } from './tool';

const ANSWER_MS = 600_000;
const MOST_LINES_SHOWN = 30;

/** None for a cell that was granted nothing only because its input is stale. */
function liftable({ blocks = [], reason }: CellReport): Block[] {
  const isStale = reason?.kind === 'blocked' && reason.staleInput;
  return isStale ? [] : blocks.filter(block => block.grantable);
}

/** The rights come first and the source is indented, so that no source can pass for our words. */
function question(
  name: string,
  index: number,
  source: string,
  rights: readonly string[]
): string {
  const lines = source.trimEnd().split(/\r\n?|\n/);
  const more = lines.length - MOST_LINES_SHOWN;
  return [
    `Safe mode stopped cell ${index + 1} of ${name}. Allow that cell to:`,
    ...rights.map(right => `- ${right}`),
    'This holds until the cell is edited or the server ends. Its source:',
    ...lines.slice(0, MOST_LINES_SHOWN).map(line => `    ${line}`),
    ...(more > 0 ? [`and ${more} more lines.`] : [])
  ]
    .map(line => inline(line))
    .join('\n');
}

export class Consent {
  /** By the notebook's path, then by the hash of the cell's source. */
  private readonly _approved = new Map<string, Map<string, CellApproval>>();
  /** So that an agent cannot wear a person down by calling again. */
  private readonly _declined = new Set<string>();

  constructor(private readonly _server: Server) {}

  /** Whether there is a way to put a block before the person. */
  canAsk({ open }: Found): boolean {
    return (
      open !== null ||
      Boolean(this._server.getClientCapabilities()?.elicitation?.form)
    );
  }

  /** The notebook's project, with all that the person has allowed by now. */
  async project(
    { file, open }: Found,
    { workspace }: Context
  ): Promise<Project> {
    const project = workspace.project(file.path);
    const inLab = await open?.granted();
    const cells = new Map(this._approved.get(file.path));
    project.granted = {
      policy: inLab?.policy,
      approvals: [
        ...(inLab?.approvals ?? []),
        { origin: 'user', cells, functions: new Map() }
      ]
    };
    return project;
  }

  /** What the agent should know of the person's part; undefined if they have none. */
  async ask(
    found: Found,
    project: Project,
    report: NotebookReport,
    context: Context
  ): Promise<string | undefined> {
    const blocked = report.cells.filter(
      cell => !cell.injected && liftable(cell).length
    );
    if (!blocked.length || !this.canAsk(found) || context.call.signal.aborted) {
      return undefined;
    }
    const notebook = await NotebookReview.open(
      found.file,
      project,
      context.flags
    );
    const answers = [];
    try {
      if (found.open) {
        await found.open.post(
          blocked.map(cell => ({
            cell: {
              index: cell.index,
              id: cell.id,
              source: numberedCells(notebook.cells)[cell.index].source
            },
            blocks: liftable(cell)
          }))
        );
        return 'The block waits in the approvals panel in JupyterLab. Tell your user, and call again once they have approved it.';
      }
      for (const cell of blocked) {
        answers.push(await this._elicit(found, notebook, cell, context));
      }
    } catch (error) {
      answers.push(
        `Your user could not be asked (${messageOf(error)}). Pass the block on to them.`
      );
    }
    return answers.join(' ');
  }

  private async _elicit(
    { file }: Found,
    notebook: NotebookReview,
    report: CellReport,
    { call }: Context
  ): Promise<string> {
    const { index } = report;
    const cell = numberedCells(notebook.cells)[index];
    const hash = hashCode(cell.source);
    const review = notebook.review();
    // `wanted` has review's own findings already.
    const wanted = review.wanted(
      cell,
      liftable(report).filter(block => !isFromReview(block))
    );
    const rights = wanted.map(describeRight);
    const subject = JSON.stringify([file.path, hash, rights]);
    const what = `cell ${index + 1} to ${rights.join('; ')}`;
    call.status = () => ({
      progress: `waiting for your user to allow ${what}`
    });
    if (!this._declined.has(subject)) {
      const { action, content } = await this._server.elicitInput(
        {
          message: question(file.name, index, cell.source, rights),
          requestedSchema: {
            type: 'object',
            properties: {
              allow: { type: 'boolean', title: 'Allow', default: false }
            },
            required: ['allow']
          }
        },
        { signal: call.signal, timeout: ANSWER_MS }
      );
      if (action === 'accept' && content?.allow === true) {
        const approved = this._approved.get(file.path) ?? new Map();
        this._approved.set(
          file.path,
          approved.set(hash, review.approval(cell, 'user', wanted))
        );
        return `Your user allowed ${what}. Call again to run it.`;
      }
      if (action !== 'cancel') {
        this._declined.add(subject);
      }
    }
    return `Your user did not allow ${what}. Do not work around that.`;
  }
}
