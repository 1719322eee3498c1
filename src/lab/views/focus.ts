// Keeps the keyboard's place when the buttons of a cell's mark come and go.

/** For each cell that holds the focus in a button's stead, that button's label. */
const parked = new WeakMap<Element, string | null>();

/** Call it before the buttons go. The focus would else fall to the page's body. */
export function parkFocus(buttons: HTMLElement): void {
  const focused = document.activeElement;
  const cell = buttons.closest<HTMLElement>('.jp-Cell');
  if (cell && focused && buttons.contains(focused)) {
    cell.focus({ preventScroll: true });
    parked.set(cell, focused.textContent);
    // Once the person has gone on, a key must not reach the button.
    for (const type of ['keydown', 'mousedown', 'blur']) {
      cell.addEventListener(type, () => parked.delete(cell), {
        once: true,
        capture: true
      });
    }
  }
}

/** Gives the focus back to the button that had it, if that is there again. */
export function returnFocus(buttons: HTMLElement): void {
  const cell = buttons.closest('.jp-Cell');
  if (cell && parked.has(cell)) {
    [...buttons.querySelectorAll('button')]
      .find(button => button.textContent === parked.get(cell))
      ?.focus({ preventScroll: true });
  }
}
