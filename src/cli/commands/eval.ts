// `nbwarden eval`: runs a snippet in a live kernel.
import { buffer } from 'node:stream/consumers';
import { terminalAdvice } from '../terminal/advice';
import { evaluateLive } from '../headless/evaluateLive';
import { decodeText } from '../system/files';
import type { SafeFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';

export interface EvalFlags extends SafeFlags {
  readonly notebook?: string;
  readonly server?: string;
  readonly timeout?: number;
}

export async function evalCode(
  given: string,
  flags: EvalFlags
): Promise<number> {
  const code =
    given === '-'
      ? decodeText(await buffer(process.stdin), 'The code on standard input')
      : given;
  const { notebook, server, timeout } = flags;
  const interrupts = catchInterrupts();
  const evaluation = await evaluateLive({
    code,
    notebook,
    server,
    timeout,
    flags,
    signal: interrupts.signal,
    advice: terminalAdvice
  });
  const indent = process.stdout.isTTY ? 2 : undefined;
  process.stdout.write(`${JSON.stringify(evaluation, null, indent)}\n`);
  return interrupts.exitCode() ?? (evaluation.status === 'ok' ? 0 : 1);
}
