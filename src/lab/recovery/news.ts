// Decides when there is something to tell the person, so that each thing is told once.
import type { NotebookReport } from '../../core/run/report';
import type { LastReport, RecoveryHost } from './host';
import type { LoggedOutput } from './loggedOutput';

export class NewsQueue {
  private _outcomes: Map<string, LastReport> | null = null;
  private _report: NotebookReport | null = null;
  private _wasRunning = false;
  private _offersTold = 0;

  constructor(
    private readonly _host: RecoveryHost,
    private readonly _output: LoggedOutput
  ) {}

  /** It replaces what was to be told of earlier ones. */
  addRun(
    report: NotebookReport,
    outcomes: ReadonlyMap<string, LastReport>
  ): void {
    this._report = report;
    this._outcomes = new Map(outcomes);
  }

  addCell(key: string, outcome: LastReport): void {
    (this._outcomes ??= new Map()).set(key, outcome);
  }

  tell(isRunning: boolean): void {
    const { restored, offers } = this._output;
    const hasNews = isRunning
      ? !this._wasRunning
      : this._wasRunning ||
        restored.size > 0 ||
        this._outcomes !== null ||
        offers.length > this._offersTold;
    if (hasNews) {
      const [outcomes, report] = isRunning
        ? [null, null]
        : [this._outcomes, this._report];
      this._host.onNews({
        restored: restored.size,
        isRunning,
        outcomes,
        report
      });
      this._offersTold = offers.length;
    }
    this._wasRunning = isRunning;
    if (!isRunning) {
      this.clear();
    }
  }

  clear(): void {
    this._outcomes = this._report = null;
    this._wasRunning = false;
    this._output.restored.clear();
  }
}
