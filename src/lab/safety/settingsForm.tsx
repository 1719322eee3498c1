// Registers the lists of approvals and trusted projects with the Settings Editor, and loads them on first use.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { IFormRendererRegistry, UseSignal } from '@jupyterlab/ui-components';
import React, { lazy, Suspense } from 'react';
import { SETTINGS_ID } from '../common/settings';
import { ISafeMode } from './tokens';

const Field = lazy(() => import('./settingsFields'));

export const settingsFormPlugin: JupyterFrontEndPlugin<void> = {
  id: 'nbwarden:settings-form',
  description: 'Lists approvals and trusted projects in the Settings Editor.',
  autoStart: true,
  requires: [ISafeMode],
  optional: [IFormRendererRegistry, ITranslator],
  activate(
    _,
    { settings }: ISafeMode,
    forms: IFormRendererRegistry | null,
    translator: ITranslator | null
  ) {
    const trans = (translator ?? nullTranslator).load('nbwarden');
    for (const name of ['approvals', 'trustedProjects'] as const) {
      forms?.addRenderer(`${SETTINGS_ID}.${name}`, {
        fieldRenderer: ({ formData }) => (
          <Suspense>
            <UseSignal signal={settings.changed}>
              {() => (
                <Field
                  name={name}
                  value={settings.live.current[name]}
                  formCopy={formData}
                  settings={settings}
                  trans={trans}
                />
              )}
            </UseSignal>
          </Suspense>
        )
      });
    }
  }
};
