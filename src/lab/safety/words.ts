import type { TranslationBundle } from '@jupyterlab/translation';
import type { Effect } from '../../core/facts/facts';
import type { Allowance } from '../../core/safety/remedies';
import type { PolicyList } from '../../core/safety/trust';
import type { Subject } from './inspection';

export function effectName(effect: Effect, trans: TranslationBundle): string {
  return {
    write: trans.__('write'),
    delete: trans.__('delete'),
    process: trans.__('process'),
    network: trans.__('network')
  }[effect];
}

/** What the code does, to a target that the source may not spell out. */
export function deed(
  effect: Effect,
  target: string | null,
  trans: TranslationBundle
): string {
  switch (effect) {
    case 'write':
      return target ? trans.__('Writes %1', target) : trans.__('Writes a file');
    case 'delete':
      return target
        ? trans.__('Deletes %1', target)
        : trans.__('Deletes a file or folder');
    case 'process':
      return trans.__('Starts a process');
    case 'network':
      return target
        ? trans.__('Connects to %1', target)
        : trans.__('Uses the network');
  }
}

/** How far an approval of these effects reaches. */
export function scope(
  effects: readonly Effect[],
  trans: TranslationBundle
): string {
  const files = trans.__(
    'Writing and deleting stay inside the project and the paths shown.'
  );
  const sentences: Record<Effect, string> = {
    write: files,
    delete: files,
    process: trans.__('What a process does is not guarded.'),
    network: trans.__('Network access is to any host.')
  };
  return [
    trans.__('An approval lasts until the code is edited.'),
    ...new Set(effects.map(effect => sentences[effect]))
  ].join(' ');
}

export function subjectName(
  subject: Subject,
  trans: TranslationBundle
): string {
  if (subject.kind === 'cell') {
    return trans.__('Cell %1', subject.index + 1);
  }
  const { kind, name } = subject.verdict.definition;
  return kind === 'class' ? `class ${name}` : `${name}()`;
}

export function allowanceLabel(
  { list, value }: Allowance,
  trans: TranslationBundle
): string {
  if (list === 'ok_hosts') {
    return trans.__('Always allow the host %1 in this project', value);
  }
  return value === '.'
    ? trans.__('Always allow writing and deleting anywhere in this project')
    : trans.__('Always allow the folder "%1" in this project', value);
}

export function policyLabel(
  list: PolicyList,
  value: string,
  trans: TranslationBundle
): string {
  switch (list) {
    case 'ok_effects':
      return trans.__('Every %1 effect, anywhere', value);
    case 'allow':
      return trans.__('Anything done inside %1', value);
    case 'ok_writes':
      return trans.__('Writing %1', value);
    case 'ok_dests':
      return value === '.' || value === ''
        ? trans.__('Writing and deleting anywhere in the project')
        : trans.__('Writing and deleting under "%1"', value);
    case 'ok_hosts':
      return trans.__('Connecting to %1', value);
  }
}
