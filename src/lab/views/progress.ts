// A run's progress in the toolbar.
import { Widget } from '@lumino/widgets';
import type { Progress } from '../../core/run/run';
import type { NotebookRuns } from '../run/notebookRuns';
import { element, oncePerFrame, setText } from '../common/dom';
import { describeUnrecorded } from '../recovery/unrecorded';
import { goTo } from './remedies';
import { describeWait } from './words';

/** With less room than this, in pixels, the text would lose the cell's number. */
const NARROW = 120;

/** Names the cell by its place in the notebook, as marks and notices do. */
function nameCell(
  { env, notebook }: NotebookRuns,
  { turns, position, current }: Progress
): string {
  const key = current ?? turns[Math.min(position, turns.length - 1)];
  const index = notebook.indexOf(key);
  return index < 0 ? '' : env.trans.__('Cell %1', index + 1);
}

function describe(runs: NotebookRuns, progress: Progress): string {
  const { trans } = runs.env;
  const { turns, position, current, chapter, phase, stopping } = progress;
  if (phase.kind === 'asking') {
    return trans.__('Waiting for your answer');
  }
  const wait = phase.kind === 'waiting' && describeWait(trans, phase.on);
  if (current === null && position === 0) {
    return wait || trans.__('Preparing');
  }
  return [
    wait || (stopping && trans.__('Stopping after this cell')),
    nameCell(runs, progress),
    position + 1 < turns.length &&
      trans.__('%1 more', turns.length - position - 1),
    runs.recovery?.unrecorded && trans.__('Keep this tab open'),
    chapter
  ]
    .filter(Boolean)
    .join(' · ');
}

function warning({ env: { trans }, recovery }: NotebookRuns): string {
  return recovery?.unrecorded
    ? `\n${trans.__(
        'Output that comes while this tab is closed is lost, because %1.',
        describeUnrecorded(trans, recovery.unrecorded)
      )}`
    : '';
}

/** Says in the toolbar how far a run is, or what it waits for. A click leads to the running cell. */
export class ProgressView extends Widget {
  private readonly _text = element('span', 'nbwarden-Progress-text');
  private readonly _meter = element('progress', 'nbwarden-Progress-meter');
  private readonly _button = element(
    'button',
    'nbwarden-Progress',
    this._text,
    this._meter
  );

  constructor(private readonly _runs: NotebookRuns) {
    super();
    // The toolbar gives a spacer what room is left, so a long title pushes no button out.
    this.addClass('jp-Toolbar-spacer');
    this.addClass('nbwarden-ProgressItem');
    this._meter.ariaLabel = _runs.env.trans.__('Progress of the run');
    this._button.onclick = () => {
      const key = _runs.run?.progress.current;
      return key && goTo(_runs, key).perform();
    };
    this.node.append(this._button);
    // A container query would slow every layout of the page.
    const sizes = new ResizeObserver(([{ contentRect }]) =>
      this._button.classList.toggle(
        'nbwarden-mod-narrow',
        contentRect.width < NARROW
      )
    );
    sizes.observe(this.node);
    this.disposed.connect(() => sizes.disconnect());
    _runs.changed.connect(
      oncePerFrame(() => this._draw()),
      this
    );
    this._draw();
  }

  private _draw(): void {
    const { run } = this._runs;
    this._button.hidden = !run;
    if (run) {
      const text = describe(this._runs, run.progress);
      setText(this._text, text);
      this._button.title = text + warning(this._runs);
      this._button.dataset.cell = nameCell(this._runs, run.progress);
      this._meter.max = run.progress.turns.length || 1;
      this._meter.value = run.progress.position;
    }
  }
}
