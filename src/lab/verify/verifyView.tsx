// The widget that holds the check of one folder.
import { showErrorMessage } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { ServiceManager } from '@jupyterlab/services';
import type { TranslationBundle } from '@jupyterlab/translation';
import { ReactWidget } from '@jupyterlab/ui-components';
import { UUID } from '@lumino/coreutils';
import React, { type ReactElement } from 'react';
import { messageOf } from '../../core/util/errors';
import type { NotebookReport, Report } from '../../core/run/report';
import { wardenIcon } from '../common/icons';
import type { SafeMode } from '../safety/safeMode';
import type { Opener } from './opener';
import { Results } from './results';
import { Verification } from './verification';

/** The results for one folder. Closing it cancels the check. */
export class VerifyView extends ReactWidget {
  /** A side panel's close button only hides what is in it. */
  endsWhenHidden = false;
  private _verification: Verification | null = null;

  constructor(
    private readonly _folder: string,
    private readonly _services: ServiceManager.IManager,
    private readonly _opener: Opener,
    private readonly _safeMode: SafeMode,
    private readonly _trans: TranslationBundle
  ) {
    super();
    this.id = `nbwarden-verify-${UUID.uuid4()}`;
    this.addClass('nbwarden-Verify');
    this.node.tabIndex = -1;
    this.title.label = _trans.__('Verify %1', PathExt.basename(_folder) || '/');
    this.title.caption = this.title.label;
    this.title.icon = wardenIcon;
    this.title.closable = true;
  }

  /** Joins the check that is under way, or starts one. */
  verify(): Promise<Report> {
    if (!this._verification?.isActive) {
      this._verification = new Verification(
        this._folder,
        this._services,
        this._safeMode,
        () => this.update()
      );
      this.update();
    }
    return this._verification.done;
  }

  override dispose(): void {
    this._verification?.cancel();
    super.dispose();
  }

  protected override onActivateRequest(): void {
    this.node.focus();
  }

  protected override onAfterHide(): void {
    // To bring a side panel forward, Notebook 7 hides it and shows it again.
    queueMicrotask(() => {
      if (this.endsWhenHidden && !this.isVisible) {
        this._verification?.cancel();
      }
    });
  }

  protected override onCloseRequest(): void {
    this.dispose();
  }

  protected render(): ReactElement | null {
    return (
      this._verification && (
        <Results
          verification={this._verification}
          trans={this._trans}
          open={this._open}
          // The view shows the refusal.
          again={() => void this.verify().catch(() => undefined)}
        />
      )
    );
  }

  private readonly _open = (report: NotebookReport): void =>
    void this._opener(report).catch(error =>
      showErrorMessage(report.path, messageOf(error))
    );
}
