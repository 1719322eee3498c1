// The panel's list of the results that are saved on the kernel's machine.
import { Time } from '@jupyterlab/coreutils';
import React, { useEffect, useState, type ReactElement } from 'react';
import { formatDuration } from '../../../core/run/limits';
import type {
  ResultsListing,
  ResultsQuery
} from '../../../core/run/resultTerms';
import { formatSize } from '../../../core/run/resultWording';
import { nameInStore } from '../../../core/run/savedResults';
import { systemClock } from '../../../core/util/clock';
import { messageOf } from '../../../core/util/errors';
import { askStore } from '../../../kernel/results';
import { Action, Note, Section } from '../controls';
import type { Overview } from './overview';

export function ResultsSection({
  overview: { runs, safety }
}: {
  overview: Overview;
}): ReactElement {
  const { trans } = safety;
  const { sessionContext: session } = runs.panel;
  /** A text says why there is no listing. */
  const [listing, setListing] = useState<ResultsListing | string>(
    trans.__('Waiting for the kernel…')
  );
  const ask = async (query: ResultsQuery): Promise<void> => {
    const kernel = session.session?.kernel;
    const answer = kernel && (await askStore(kernel, systemClock, query));
    setListing(answer ?? trans.__('Only a running IPython kernel lists them.'));
  };
  useEffect(() => {
    const list = (): void =>
      void ask({}).catch(error => setListing(messageOf(error)));
    list();
    const signals = [runs.results.stored, session.kernelChanged];
    signals.forEach(signal => signal.connect(list));
    return () => signals.forEach(signal => signal.disconnect(list));
  }, [runs, runs.lastReport]);

  const title = trans.__('Saved results');
  if (typeof listing === 'string') {
    return (
      <Section title={title}>
        <Note>{listing}</Note>
      </Section>
    );
  }
  const clear = (clear: ResultsQuery['clear']) => async (): Promise<void> => {
    await ask({ clear });
    runs.results.cleared();
  };
  const name = nameInStore(safety.places.folder, runs.notebook.path);
  const own = listing.results.filter(({ notebook }) => notebook === name);
  const bytes = listing.results.reduce((sum, each) => sum + each.bytes, 0);
  return (
    <Section title={title} count={own.length || undefined}>
      {!own.length && <Note>{trans.__('This notebook has none.')}</Note>}
      {own.map(each => (
        <div
          key={each.id}
          className="nbwarden-Panel-row"
          role="group"
          aria-label={each.title}
        >
          <code className="nbwarden-Panel-excerpt">{each.title}</code>
          <span className="nbwarden-Aside">
            {trans.__(
              '%1, computed %2 in %3',
              formatSize(each.bytes),
              Time.formatHuman(new Date(each.computedAt * 1000)),
              formatDuration(each.seconds)
            )}
          </span>
          <div className="nbwarden-Panel-actions">
            <Action label={trans.__('Clear')} work={clear([each.id])} />
          </div>
        </div>
      ))}
      {listing.results.length > 0 && (
        <div className="nbwarden-Panel-row" title={listing.folder}>
          <Note>
            {trans.__(
              'All notebooks together use %1 of %2.',
              formatSize(bytes),
              formatSize(listing.mostBytes)
            )}
          </Note>
          <div className="nbwarden-Panel-actions">
            <Action
              label={trans.__('Clear for All Notebooks')}
              work={clear('all')}
            />
          </div>
        </div>
      )}
    </Section>
  );
}
