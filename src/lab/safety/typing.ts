// Holds a dialog back while the person is typing, since it would take their keys.
import { Notification } from '@jupyterlab/apputils';

const QUIET_MS = 2000;
const POLL_MS = 200;
const TEXT_FIELD =
  'textarea, input:not([type=checkbox], [type=radio], [type=button]), [contenteditable=true]';

let lastKeyAt = -Infinity;

/** Call it once, long before the first question. */
export function watchTyping(): void {
  document.addEventListener('keydown', noteKey, {
    capture: true,
    passive: true
  });
}

function noteKey({ target }: KeyboardEvent): void {
  // Whoever has just answered one question expects the next.
  if (!(target as Element).closest?.('.jp-Dialog')) {
    lastKeyAt = performance.now();
  }
}

/** Someone who stops to think goes on where the cursor is, so a text field counts however long it has been quiet. */
function isInTextField(): boolean {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) {
    focused = focused.shadowRoot.activeElement;
  }
  return focused?.matches(TEXT_FIELD) ?? false;
}

/** Resolves once the keyboard is at rest outside any text field, the notice's button is pressed, or the signal is aborted. */
export async function untilNotTyping(
  notice: { readonly text: string; readonly button: string },
  signal: AbortSignal
): Promise<void> {
  let id: string | undefined;
  let isWanted = false;
  while (
    !isWanted &&
    !signal.aborted &&
    (isInTextField() || performance.now() - lastKeyAt < QUIET_MS)
  ) {
    id ??= Notification.warning(notice.text, {
      autoClose: false,
      actions: [{ label: notice.button, callback: () => (isWanted = true) }]
    });
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
  }
  if (id !== undefined) {
    Notification.dismiss(id);
  }
}
