// Commands that save a cell's result, or those of a whole notebook.
import { savesResults } from '../../core/notebook/cacheLine';
import { asObject } from '../../core/util/json';
import { Command } from '../common/commandIds';
import type { Environment } from '../run/environment';
import { CELL, PATH } from './arguments';
import { declare } from './declare';
import type { Targets } from './targets';

export function addResultCommands(env: Environment, targets: Targets): void {
  const { trans } = env;
  declare(env, Command.saveResult, {
    label: trans.__('Save This Result'),
    caption: trans.__(
      'Add #| cache: true, so that runs restore this result after a restart'
    ),
    takes: CELL,
    isEnabled: args => targets.peekCodeCell(args) !== null,
    async execute(args) {
      const target = await targets.resolve(args);
      return target.runs.results.save(targets.cell(target, args).key);
    }
  });
  declare(env, Command.toggleSaveResults, {
    label: trans.__('Save Slow Results in This Notebook'),
    caption: trans.__('Whether runs save and restore every slow cell'),
    takes: PATH,
    isEnabled: args => targets.peek(args) !== null,
    isToggled: args =>
      savesResults(targets.peek(args)?.runs.notebook.metadata() ?? {}),
    async execute(args) {
      const { runs, panel } = await targets.resolve(args);
      const { model } = panel.context;
      const saves = !savesResults(runs.notebook.metadata());
      const own = { ...asObject(model.getMetadata('nbwarden')) };
      delete own.save_results;
      if (saves || Object.keys(own).length) {
        model.setMetadata(
          'nbwarden',
          saves ? { ...own, save_results: true } : own
        );
      } else {
        model.deleteMetadata('nbwarden');
      }
      return saves;
    }
  });
}
