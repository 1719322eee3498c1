// The words for why a notebook ran, and for why its pass was not kept.
import type { SystemCallObstacle } from '../kernels/systemCalls';
import { shown } from '../system/files';
import type { Input } from './states';

export function describeChange(
  { kind, state }: Input,
  file: string,
  stateNow: string
): string {
  const name = shown(file);
  if (state.startsWith('ENOENT') || stateNow.startsWith('ENOENT')) {
    return `${name} is ${state.startsWith('ENOENT') ? 'new' : 'gone'}`;
  }
  if (kind === 'modules') {
    return `the modules or packages in ${name === '.' ? 'this folder' : name} have changed`;
  }
  return kind === 'entries' || kind === 'settings'
    ? `the files in ${name === '.' ? 'this folder' : name} have changed`
    : `${name} has changed`;
}

export function describeObstacle({ kind, target }: SystemCallObstacle): string {
  switch (kind) {
    case 'network':
      return 'it used the network';
    case 'process':
      return `it started a process${target && ` (${target})`}`;
    case 'channel':
      return `it used ${shown(target)}, which is no ordinary file`;
    case 'change':
      return `${shown(target)} changed while it ran`;
    case 'unseen':
      return `nbwarden could not see all that it read (${target})`;
  }
}
