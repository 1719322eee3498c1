// Puts off drawing on a notebook's cells until they come near the screen.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { NotebookPanel } from '@jupyterlab/notebook';

/** In screens, above and below, so that a mark is there before its cell scrolls in. */
const MARGIN = '200% 0px';

export class NearScreen {
  private readonly _waiting = new WeakMap<Element, CellWidget>();
  private readonly _observer: IntersectionObserver;

  constructor(
    panel: NotebookPanel,
    private readonly _draw: (widget: CellWidget) => void
  ) {
    this._observer = new IntersectionObserver(
      entries => {
        for (const { target, isIntersecting } of entries) {
          const widget = this._waiting.get(target);
          if (isIntersecting && widget && !widget.isDisposed) {
            this._waiting.delete(target);
            this._observer.unobserve(target);
            _draw(widget);
          }
        }
      },
      { root: panel.content.outerNode, rootMargin: MARGIN }
    );
    panel.disposed.connect(() => this._observer.disconnect());
  }

  draw(widget: CellWidget): void {
    const { node } = widget;
    // By default JupyterLab counts every cell as in view, and has the browser skip those that are not.
    if (node.style.contentVisibility !== 'auto') {
      this._draw(widget);
    } else if (!this._waiting.has(node)) {
      this._waiting.set(node, widget);
      this._observer.observe(node);
    }
  }
}
