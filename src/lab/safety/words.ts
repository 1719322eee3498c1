// Effects, rights and policy in words, for JupyterLab.
import type { TranslationBundle } from '@jupyterlab/translation';
import type { Effect } from '../../core/facts/facts';
import type { Right } from '../../core/safety/policy';
import { extentOf, type Allowance } from '../../core/safety/remedies';
import type { GrantedRight } from '../../core/safety/rights';
import type { PolicyList } from '../../core/safety/trust';
import type { Inspected } from './inspection';

export function effectName(effect: Effect, trans: TranslationBundle): string {
  return {
    write: trans.__('write'),
    delete: trans.__('delete'),
    process: trans.__('process'),
    network: trans.__('network')
  }[effect];
}

function filesOf(right: Right, trans: TranslationBundle): string {
  const extent = extentOf(right);
  switch (extent.kind) {
    case 'unknown':
      return trans.__('any file in the project');
    case 'exact':
    case 'line':
      return extent.name;
    case 'tree':
      return extent.name === '.'
        ? trans.__("anything in the notebook's folder, at any depth")
        : trans.__('%1 and anything in it', extent.name);
    case 'folder':
      return extent.name === '.'
        ? trans.__("any file in the notebook's folder")
        : trans.__('any file in %1', extent.name);
    case 'glob':
      return trans.__('any file that matches %1', extent.name);
  }
}

/** What code with this right can do. */
export function deed(right: Right, trans: TranslationBundle): string {
  const { effect, target } = right;
  switch (effect) {
    case 'write':
      return trans.__('Writes %1', filesOf(right, trans));
    case 'delete':
      return trans.__('Deletes %1', filesOf(right, trans));
    case 'process': {
      const extent = extentOf(right);
      return extent.kind === 'unknown'
        ? trans.__('Runs any program')
        : extent.kind === 'line'
          ? trans.__('Runs exactly this line: %1', extent.name)
          : trans.__('Runs %1', extent.name);
    }
    case 'network':
      return target
        ? trans.__('Connects to %1', target)
        : trans.__('Connects to any host');
  }
}

/** How far an approval of these rights reaches. */
export function scope(
  rights: readonly GrantedRight[],
  trans: TranslationBundle
): string {
  return [
    trans.__(
      'An approval covers only what is shown, and lasts until the code is edited.'
    ),
    rights.some(({ inputs }) => inputs !== undefined) &&
      trans.__(
        'Where the exact target cannot be known ahead, it also ends when a cell that feeds the target changes.'
      ),
    rights.some(({ effect }) => effect === 'process') &&
      trans.__('What a program does is not guarded.')
  ]
    .filter(Boolean)
    .join(' ');
}

export function subjectName(
  subject: Inspected,
  trans: TranslationBundle
): string {
  if (subject.kind === 'cell') {
    return trans.__('Cell %1', subject.index + 1);
  }
  const { kind, name } = subject.reviewed.definition;
  return kind === 'class' ? `class ${name}` : `${name}()`;
}

/** How long a right is given for. An entry in the project's policy has no end. */
export type Duration = 'until-edit' | 'after-edits' | Allowance;

/** `isFolder` says that the entry is the folder of the right's file. */
export function durationLabel(
  duration: Duration,
  { inputs }: GrantedRight,
  trans: TranslationBundle,
  isFolder = false
): string {
  if (duration === 'until-edit') {
    return inputs === undefined
      ? trans.__('Until the cell is edited')
      : trans.__('Until the cell or its inputs change');
  }
  if (duration === 'after-edits') {
    return trans.__('After edits too');
  }
  if (duration.list === 'ok_dests') {
    return isFolder
      ? trans.__('Always, with writing, for all of %1', duration.value)
      : trans.__('Always, with writing, in this project');
  }
  return isFolder
    ? trans.__('Always, for all of %1', duration.value)
    : trans.__('Always, in this project');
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
      return value === '.'
        ? trans.__('Writing anywhere in the project')
        : trans.__('Writing to "%1"', value);
    case 'ok_dests':
      return value === '.'
        ? trans.__('Writing and deleting anywhere in the project')
        : trans.__('Writing and deleting under "%1"', value);
    case 'ok_hosts':
      return trans.__('Connecting to %1', value);
  }
}
