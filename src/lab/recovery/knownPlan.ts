// What is known of a run that this page does not conduct, from the log, the kernel and IOPub together.
import type { CellPlace } from '../../core/notebook/identity';
import { PLAIN_START } from '../../core/run/account';
import type { EndedStep, PlanState } from '../../kernel/follow';
import type { PlanNote, StepNote } from '../../kernel/protocol';
import { isOpen, type LoggedRequest } from './outputLog';

export class KnownPlan {
  /** By position. A place from a note is the later one, after any amendment. */
  readonly places: CellPlace[] = [];
  readonly ended: EndedStep[] = [];
  /** The steps that the log has. */
  readonly recorded = new Map<number, LoggedRequest>();
  /** Whether `places` has all the chosen cells. */
  hasOutline = false;
  start: PlanNote = { ...PLAIN_START, others: [] };
  /** As the kernel last gave it. */
  state: PlanState | null = null;

  constructor(readonly id: string) {}

  /** The step that a kernel is working on, or was when it died. */
  get running(): { position: number; note?: StepNote | null } | undefined {
    const recorded = [...this.recorded.values()].find(
      ({ started, step }) => started && !step!.receipt
    );
    return (
      [recorded?.step, this.state?.running].find(
        step => step && !this.ended[step.position]
      ) ?? undefined
    );
  }

  get hasOpenRequests(): boolean {
    return [...this.recorded.values()].some(isOpen);
  }

  takeRequest(request: LoggedRequest): void {
    this.recorded.set(request.step!.position, request);
    this._takeOutline(request.step!);
    this.takeStep(request.step!);
  }

  takeState(state: PlanState): void {
    this.state = state;
    this._takeOutline(state);
    state.results.forEach((step, position) =>
      this.takeStep({ ...step, position })
    );
    if (state.running) {
      this.takeStep(state.running);
    }
  }

  takeStep({
    position,
    note,
    receipt
  }: {
    position: number;
    note?: StepNote | null;
    receipt?: EndedStep['receipt'];
  }): void {
    if (note && receipt?.refusal?.kind !== 'plan-ended') {
      this.places[position] = note;
      if (receipt) {
        this.ended[position] = { note, receipt };
      }
    }
  }

  private _takeOutline({
    outline,
    start
  }: Partial<Pick<PlanState, 'outline' | 'start'>>): void {
    if (outline && !this.hasOutline) {
      this.hasOutline = true;
      this.start = start ?? this.start;
      outline.forEach((place, position) => (this.places[position] ??= place));
    }
  }
}
