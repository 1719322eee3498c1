// The small parts that the dialogs, the panel and the settings are built of.
import { showErrorMessage } from '@jupyterlab/apputils';
import React, { useState, type ReactElement, type ReactNode } from 'react';
import { messageOf } from '../../core/util/errors';

export function Section(props: {
  title: string;
  count?: number;
  /** Shown in place of rows when the count is zero. */
  empty?: string;
  children: ReactNode;
}): ReactElement {
  return (
    <section className="nbwarden-Panel-section" aria-label={props.title}>
      <h3 tabIndex={-1}>
        {props.title}
        {Boolean(props.count) && (
          <span className="nbwarden-Tag">{props.count}</span>
        )}
      </h3>
      {props.count === 0 ? <Note>{props.empty}</Note> : props.children}
    </section>
  );
}

export function Note(props: {
  isProblem?: boolean;
  children: ReactNode;
}): ReactElement {
  return (
    <p
      className="nbwarden-Panel-note"
      role={props.isProblem ? 'alert' : undefined}
    >
      {props.children}
    </p>
  );
}

export function Choice(props: {
  /** Makes it one of a group of radio buttons. */
  group?: string;
  chosen?: boolean;
  onChange(chosen: boolean): void;
  children: ReactNode;
}): ReactElement {
  return (
    <label className="nbwarden-Choice">
      <input
        type={props.group ? 'radio' : 'checkbox'}
        name={props.group}
        defaultChecked={props.chosen}
        onChange={event => props.onChange(event.target.checked)}
      />
      <span>{props.children}</span>
    </label>
  );
}

/** A button that shows its work's failure, and takes no second click meanwhile. */
export function Action(props: {
  label: string;
  title?: string;
  isPrimary?: boolean;
  /** Why it cannot be used, if it cannot. */
  hindrance?: string;
  work(): Promise<unknown>;
}): ReactElement {
  const [isBusy, setBusy] = useState(false);
  const act = async ({
    currentTarget,
    detail
  }: React.MouseEvent): Promise<void> => {
    // By the second half of a double click, another row's button may be here.
    if (isBusy || detail > 1) {
      return;
    }
    // The row may be about to go, and the focus would be lost with it.
    currentTarget
      .closest('.nbwarden-Panel-section')
      ?.querySelector('h3')
      ?.focus({ preventScroll: true });
    setBusy(true);
    try {
      await props.work();
    } catch (error) {
      void showErrorMessage(props.label, messageOf(error));
    }
    setBusy(false);
  };
  return (
    <button
      type="button"
      className="nbwarden-Action"
      data-primary={props.isPrimary || undefined}
      title={props.hindrance ?? props.title}
      disabled={props.hindrance !== undefined}
      aria-busy={isBusy}
      onClick={act}
    >
      {props.label}
    </button>
  );
}

/** A row about one cell or function. Its name leads to the cell. */
export function Row(props: {
  name: string;
  jumpTitle: string;
  jump(): void;
  tags?: ReactNode;
  actions: ReactNode;
  children?: ReactNode;
}): ReactElement {
  return (
    <div className="nbwarden-Panel-row" role="group" aria-label={props.name}>
      <div>
        <button
          type="button"
          className="nbwarden-Link"
          title={props.jumpTitle}
          onClick={props.jump}
        >
          {props.name}
        </button>
        {props.tags}
      </div>
      {props.children}
      <div className="nbwarden-Panel-actions">{props.actions}</div>
    </div>
  );
}
