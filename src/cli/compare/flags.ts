// The flags of `verify` that compare outputs.
import { Option, type Command } from 'commander';
import { InputError } from '../../core/util/errors';
import { parseName } from '../flags/flags';

export interface CompareFlags {
  readonly compare?: boolean;
  readonly compareLax?: boolean;
  readonly sanitizeWith?: string;
}

export function compares(flags: CompareFlags): boolean {
  return Boolean(flags.compare || flags.compareLax);
}

export function withCompareFlags(command: Command): Command {
  return command
    .optionsGroup('Comparing outputs:')
    .option('--compare', 'fail a cell whose output differs from the saved one')
    .addOption(
      new Option(
        '--compare-lax',
        'the same, but only for cells marked NBVAL_CHECK_OUTPUT'
      ).conflicts('compare')
    )
    .option(
      '--sanitize-with <file>',
      'regex: and replace: lines to apply before comparing',
      parseName
    )
    .optionsGroup('Options:')
    .hook('preAction', () => {
      const isTyped = command.getOptionValueSource('sanitizeWith') === 'cli';
      if (isTyped && !compares(command.opts())) {
        throw new InputError(
          '--sanitize-with does nothing alone. Add --compare or --compare-lax.'
        );
      }
    });
}
