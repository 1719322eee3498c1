// Chooses how `exec` runs: one notebook, several, the rows of `--each`, or at each save.
import type { Command } from 'commander';
import { InputError } from '../../core/util/errors';
import type { DiscoveryFlags } from '../headless/discovery';
import { isFolder } from '../system/files';
import { canAsk } from '../terminal/ask';
import { Screen } from '../terminal/screen';
import type { ExecFlags } from './exec';

const FOR_ONE_NOTEBOOK = ['dest', 'each', 'watch'];

/** The debugger needs the kernel as a failure left it, and the terminal for itself. */
async function debugFlags(): Promise<Partial<ExecFlags>> {
  if (!canAsk()) {
    new Screen(process.stderr).line(
      'There is no terminal, so --debug opens no debugger.'
    );
    return { debug: false };
  }
  const { debugAtTerminal } = await import('./debugger');
  let first: Promise<void> | undefined;
  return {
    stopOnError: true,
    postMortem: run => (first ??= debugAtTerminal(run))
  };
}

export async function execInItsMode(
  paths: readonly string[],
  given: ExecFlags & DiscoveryFlags,
  command: Command
): Promise<number> {
  const flags = given.debug ? { ...given, ...(await debugFlags()) } : given;
  const [path] = paths;
  const isSeveral =
    paths.length > 1 ||
    isFolder(path) ||
    // A hook passes the notebooks that changed, which may be just one.
    (flags.forceIgnore &&
      command.getOptionValueSource('forceIgnore') === 'cli');
  if (isSeveral) {
    const forOne = FOR_ONE_NOTEBOOK.find(name => command.getOptionValue(name));
    if (forOne) {
      throw new InputError(`With --${forOne}, name one notebook.`);
    }
    return (await import('./execBatch')).execAll(paths, flags);
  }
  if (flags.watch) {
    return (await import('./watch')).watch(path, flags);
  }
  return flags.each
    ? (await import('./execBatch')).execEach(path, flags)
    : (await import('./exec')).exec(path, flags);
}
