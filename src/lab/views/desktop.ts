// Desktop notifications, for a person who is looking at another tab or window.
import { Notification as Toast } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { Progress } from '../../core/run/run';
import { Command } from '../common/commandIds';
import type { Environment } from '../run/environment';
import type { NotebookRuns } from '../run/notebookRuns';

const SETTING = 'desktopNotifications';

/** A page that is not served over HTTPS or from localhost may have none. */
const permission = (): NotificationPermission =>
  'Notification' in window ? Notification.permission : 'denied';

export function notifyDesktop(runs: NotebookRuns, body: string): void {
  const { settings, app } = runs.env;
  const { path } = runs.notebook;
  if (
    !document.hidden ||
    !settings.current[SETTING] ||
    permission() !== 'granted'
  ) {
    return;
  }
  try {
    const notification = new Notification(PathExt.basename(path), { body });
    notification.onclick = () => {
      window.focus();
      app.shell.activateById(runs.panel.id);
    };
    document.addEventListener('visibilitychange', () => notification.close(), {
      once: true
    });
  } catch (error) {
    // Browsers on phones allow them only from a service worker.
    console.warn('nbwarden could not show a desktop notification.', error);
  }
}

function questionOf(
  { env: { trans } }: NotebookRuns,
  { phase }: Progress
): string {
  const wait = phase.kind === 'waiting' ? phase.on : phase.kind;
  if (wait === 'input') {
    return trans.__('The run is waiting for your input.');
  }
  return wait === 'asking' || wait === 'approval'
    ? trans.__('The run is waiting for your answer.')
    : '';
}

export function notifyOfQuestions(runs: NotebookRuns): void {
  let last = '';
  runs.events.connect((_, { run }) => {
    const question = questionOf(runs, run.progress);
    if (question && question !== last) {
      notifyDesktop(runs, question);
    }
    last = question;
  });
}

export function addNotificationCommand({
  app,
  settings,
  trans
}: Environment): void {
  const isOn = (): boolean =>
    settings.current[SETTING] && permission() === 'granted';
  app.commands.addCommand(Command.toggleNotifications, {
    label: trans.__('Desktop Notifications'),
    caption: trans.__(
      'Tell me when a run ends or asks something while this tab is hidden'
    ),
    describedBy: { args: { type: 'object', properties: {} } },
    isToggled: isOn,
    async execute() {
      const turnsOn = !isOn();
      // A browser asks only straight after a click.
      if (turnsOn && permission() === 'default') {
        await Notification.requestPermission();
      }
      if (turnsOn && permission() !== 'granted') {
        Toast.warning(
          trans.__(
            'This browser does not allow notifications here. Allow them in its site settings. They need HTTPS or localhost.'
          ),
          { autoClose: 10_000 }
        );
      } else if (turnsOn !== settings.current[SETTING]) {
        await settings.stored.set(SETTING, turnsOn);
      }
      app.commands.notifyCommandChanged(Command.toggleNotifications);
    }
  });
}
