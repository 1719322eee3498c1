// Shows why a command did nothing.
import { Notification } from '@jupyterlab/apputils';
import { messageOf } from '../../core/util/errors';

let shown: string | undefined;

/** Tells a person why what they asked for did not happen. */
export function showRefusal(error: unknown): void {
  if (shown) {
    Notification.dismiss(shown);
  }
  shown = Notification.warning(messageOf(error), { autoClose: 8000 });
}
