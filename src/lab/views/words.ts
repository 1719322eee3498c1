// Phrases that several views share.
import { CommandRegistry } from '@lumino/commands';
import type { CellReport } from '../../core/run/report';
import { describeReason } from '../../core/run/wording';
import { plain } from '../../core/util/escapes';
import type { TranslationBundle } from '@jupyterlab/translation';
import { formatSeconds } from '../../core/run/limits';
import type { Wait } from '../../core/run/runner';

export function describeWait(trans: TranslationBundle, on: Wait): string {
  switch (on) {
    case 'kernel-start':
      return trans.__('Waiting for the kernel to start');
    case 'kernel-busy':
      return trans.__('Waiting for the busy kernel');
    case 'connection':
      return trans.__('Waiting to reconnect');
    case 'input':
      return trans.__('Waiting for your input');
    case 'approval':
      return trans.__('Waiting for your answer');
    case 'debugger':
      return trans.__('Paused in the debugger');
    case 'interrupt':
      return trans.__('Waiting for the cell to stop');
  }
}

export function describeLimit(
  trans: TranslationBundle,
  seconds: number | null
): string {
  return seconds === null ? trans.__('No limit') : formatSeconds(seconds);
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Without the advice in its message, which beside a button only takes room. */
export function describeCellReason(
  trans: TranslationBundle,
  { reason }: CellReport
): string {
  return reason ? plain(describeReason(trans, reason)) : '';
}

/** To follow a tooltip; empty if the command has no shortcut. */
export function shortcutHint(
  commands: CommandRegistry,
  command: string
): string {
  const binding = commands.keyBindings.find(each => each.command === command);
  return binding ? ` (${CommandRegistry.formatKeystroke(binding.keys)})` : '';
}
