// Commands that set limits and skip cells.
import { Clipboard, Notification } from '@jupyterlab/apputils';
import { InputError } from '../../core/util/errors';
import type { Cell } from '../../core/notebook/notebook';
import type { Environment } from '../run/environment';
import {
  hasTimeoutLine,
  isSkipped,
  ownLimit,
  rewriteCellLimit,
  savedLimit,
  setNotebookLimit,
  setSkipped
} from '../run/cellOptions';
import { askNumber } from '../views/numberDialog';
import { CELL, PATH, type Arguments, type Properties } from './arguments';
import { declare } from './declare';
import { Command } from '../common/commandIds';
import type { Target, Targets } from './targets';

const LIMIT: Properties = {
  timeout: {
    type: ['number', 'null'],
    description:
      'In seconds. 0 means no limit, and null removes the saved one. Without it, a person is asked.'
  }
};
const SETTINGS_EDITOR = 'settingeditor:open';

/** The commands that change how later runs treat a cell or a notebook. */
export function addOptionCommands(env: Environment, targets: Targets): void {
  const { app, trans, settings } = env;
  const onCodeCell = (args: Arguments): boolean =>
    targets.peekCodeCell(args) !== null;

  function codeCell(target: Target, args: Arguments): Cell {
    const cell = targets.cell(target, args);
    if (cell.type !== 'code') {
      throw new InputError(trans.__('That is not a code cell.'));
    }
    return cell;
  }

  /** As JupyterLab's own cell commands do, it extends to a selection that the cell is in. */
  function withSelection(target: Target, args: Arguments): Cell[] {
    const { content } = target.panel;
    const cells = target.runs.notebook.cells();
    return args.cellId === undefined &&
      content.isSelectedOrActive(target.widget!)
      ? cells.filter(
          ({ type }, index) =>
            type === 'code' &&
            content.isSelectedOrActive(content.widgets[index])
        )
      : [codeCell(target, args)];
  }

  const limitFrom = async (
    { timeout }: Arguments,
    question: { title: string; hint: string; value: number | undefined }
  ): ReturnType<typeof askNumber> =>
    timeout === undefined
      ? askNumber({
          ...question,
          kind: 'seconds',
          label: trans.__('Seconds'),
          accept: trans.__('Save')
        })
      : { value: timeout ?? undefined };

  declare(env, Command.toggleSkip, {
    label: trans.__('Toggle Skip'),
    caption: trans.__("Keep this cell out of nbwarden's runs, or let it back"),
    takes: CELL,
    isEnabled: onCodeCell,
    isToggled(args) {
      const found = targets.peekCodeCell(args);
      return found !== null && isSkipped(found.runs, found.cell);
    },
    async execute(args) {
      const target = await targets.resolve(args);
      const skipped = !isSkipped(target.runs, codeCell(target, args));
      for (const cell of withSelection(target, args)) {
        setSkipped(target.runs, cell, skipped);
      }
      return skipped;
    }
  });
  declare(env, Command.setCellTimeout, {
    label: trans.__('Time Limit for This Cell…'),
    caption: trans.__('Save a limit in this cell'),
    takes: { ...CELL, ...LIMIT },
    isEnabled: onCodeCell,
    async execute(args) {
      const target = await targets.resolve(args);
      const cell = codeCell(target, args);
      const answer = await limitFrom(args, {
        title: trans.__('Time Limit for This Cell'),
        hint: hasTimeoutLine(cell)
          ? trans.__(
              "0 means no limit. The limit is written in the cell's #| timeout line. To remove it, delete that line."
            )
          : trans.__(
              "0 means no limit. Leave it empty to use the notebook's limit or the one in your settings."
            ),
        value: ownLimit(target.runs, cell)
      });
      if (answer) {
        rewriteCellLimit(target.runs, cell.key, answer.value);
      }
    }
  });
  declare(env, Command.setNotebookTimeout, {
    label: trans.__('Time Limit for This Notebook…'),
    caption: trans.__('Save a limit for each cell in this notebook'),
    takes: { ...PATH, ...LIMIT },
    isEnabled: args => targets.peek(args) !== null,
    async execute(args) {
      const { runs } = await targets.resolve(args);
      const answer = await limitFrom(args, {
        title: trans.__('Time Limit for This Notebook'),
        hint: trans.__(
          'For each cell. 0 means no limit. Leave it empty to use the limit in your settings.'
        ),
        value: savedLimit(runs.notebook.metadata().execution)
      });
      if (answer) {
        setNotebookLimit(runs, answer.value);
      }
    }
  });
  declare(env, Command.copyCellId, {
    label: trans.__('Copy Cell ID'),
    caption: trans.__('Copy the name by which commands and scripts find it'),
    takes: CELL,
    isEnabled: args => targets.peek(args) !== null,
    async execute(args) {
      const target = await targets.resolve(args);
      const { id } = targets.cell(target, args);
      const twins = target.runs.notebook.cells().filter(cell => cell.id === id);
      const name =
        id !== null && twins.length === 1 ? id : targets.cellName(target, args);
      Clipboard.copyToSystem(name);
      Notification.info(
        name === id
          ? trans.__('Copied %1', name)
          : trans.__(
              'Copied %1: the file has no ID for this cell alone.',
              name
            ),
        { autoClose: 3000 }
      );
      return name;
    }
  });
  declare(env, Command.toggleKeepGoing, {
    label: trans.__('Keep Going After a Failure'),
    caption: trans.__('Whether runs go on after an error or a timeout'),
    takes: PATH,
    isToggled: () => settings.current.keepGoing,
    execute: () => env.safeMode.settings.update('keepGoing', isOn => !isOn)
  });
  declare(env, Command.openSettings, {
    label: trans.__('nbwarden Settings'),
    caption: trans.__('Set the default limit and safe mode'),
    takes: PATH,
    isVisible: () => app.commands.hasCommand(SETTINGS_EDITOR),
    async execute() {
      await app.commands.execute(SETTINGS_EDITOR, { query: 'nbwarden' });
    }
  });
}
