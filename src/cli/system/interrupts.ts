// Catches Ctrl+C and other signals that end a command.
import { constants } from 'node:os';

const WORDS = {
  SIGINT: 'stopped by Ctrl+C',
  SIGBREAK: 'stopped by Ctrl+Break',
  SIGTERM: 'stopped by SIGTERM',
  SIGHUP: 'stopped because the terminal was closed'
};

/** Results are saved by then, so a further signal need not wait for a slow server. */
const INSISTING_MS = 3000;

export interface Interrupts {
  readonly signal: AbortSignal;
  /** What a shell expects after the signal that came, if one did. */
  exitCode(): number | undefined;
}

/** Turns signals into an abort, so that results are saved and kernels shut down first. */
export function catchInterrupts(): Interrupts {
  const controller = new AbortController();
  const isUnderNohup = process.env.NBWARDEN_NOHUP !== undefined;
  delete process.env.NBWARDEN_NOHUP;
  let firstAt = Infinity;
  let code: number | undefined;
  const names = Object.keys(WORDS) as (keyof typeof WORDS)[];
  for (const name of names.filter(each => each in constants.signals)) {
    process.on(name, () => {
      if (name === 'SIGHUP' && isUnderNohup) {
        return;
      }
      if (performance.now() > firstAt + INSISTING_MS) {
        process.exit(code);
      }
      firstAt = Math.min(firstAt, performance.now());
      code ??= 128 + constants.signals[name];
      controller.abort(new Error(WORDS[name]));
    });
  }
  return { signal: controller.signal, exitCode: () => code };
}
