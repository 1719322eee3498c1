// Stands in for a kernel's queue where each cell is sent only when the one before has ended.
import type { Execution, Phase, Runner } from './runner';
import { endedExecution } from './runner';
import type { Step, StepQueue } from './steps';

export class OneAtATime implements StepQueue {
  readonly isInKernel = false;
  private readonly _steps: Step[] = [];
  private _begun = -1;
  private _hasEnded = false;

  constructor(private readonly _runner: Runner) {}

  put(position: number, step: Step): void {
    this._steps[position] = step;
  }

  step(position: number): Step | undefined {
    return this._steps[position];
  }

  hasBegun(position: number): boolean {
    return position <= this._begun;
  }

  wasAmendedLate(): boolean {
    return false;
  }

  follow(position: number, onPhase: (phase: Phase) => void): Execution {
    const step = this._steps[position];
    this._begun = position;
    if (this._hasEnded) {
      return endedExecution({ kind: 'unreached' });
    }
    return step.kind === 'run'
      ? this._runner.run({ ...step.request, onPhase })
      : endedExecution({ kind: 'withheld' });
  }

  end(): void {
    this._hasEnded = true;
  }

  flush(): void {}

  leave(): void {}

  close(): void {}
}
