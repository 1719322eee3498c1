// Commands for programs, which no menu shows.
import { InputError } from '../../core/util/errors';
import type { INbwarden } from '../../api/tokens';
import type { Environment } from '../run/environment';
import { PATH } from './arguments';
import { declare } from './declare';
import { Command } from '../common/commandIds';

/** The commands that only agents and other extensions use. */
export function addProgramCommands(env: Environment, api: INbwarden): void {
  const { trans } = env;
  declare(env, Command.getRun, {
    label: trans.__('Get Run'),
    caption: trans.__("Give a run's report, as far as it has come"),
    forPrograms: true,
    takes: {
      runId: { type: 'string', description: 'As a run command returned it.' },
      wait: { type: 'boolean', description: 'True to await the final report.' }
    },
    required: ['runId'],
    execute({ runId = '', wait }) {
      const run = api.getRun(runId);
      if (!run) {
        throw new InputError(
          `There is no run "${runId}". This page keeps its latest runs only, until it is reloaded.`
        );
      }
      return wait ? run.done : run.report();
    }
  });
  declare(env, Command.listChapters, {
    label: trans.__('List Chapters'),
    caption: trans.__("Give a notebook's chapters"),
    forPrograms: true,
    takes: PATH,
    execute: ({ path }) => api.listChapters(path)
  });
  declare(env, Command.executeCode, {
    label: trans.__('Execute Code'),
    caption: trans.__(
      "Run code in a notebook's kernel, under a limit and safe mode, without changing the notebook"
    ),
    forPrograms: true,
    takes: {
      ...PATH,
      code: { type: 'string', description: 'Python, as in a cell.' },
      timeout: { type: 'number', description: 'In seconds. 0 means no limit.' }
    },
    required: ['code'],
    execute: ({ code = '', path, timeout }) =>
      api.executeCode({ code, path, timeout: timeout ?? undefined })
  });
}
