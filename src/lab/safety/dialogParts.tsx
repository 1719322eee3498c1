// The part of the dialog before a run that is about cells which are too slow.
import React, { type ReactElement } from 'react';
import type { SlowCell } from '../../core/run/host';
import { formatOverrun, formatSeconds } from '../../core/run/limits';
import { Choice } from './controls';
import type { Worded } from './evidence';
import { gist } from './excerpts';

/** Twice what it took, rounded up to a figure that a person would choose. */
export function higherLimit({ seconds }: SlowCell): number {
  const step = seconds < 30 ? 5 : 60;
  return Math.ceil((2 * seconds) / step) * step;
}

/** Keeps in `raised` the cells that are to run with a higher limit. */
export function SlowCells({
  slow,
  raised,
  trans
}: Worded & {
  slow: readonly SlowCell[];
  raised: Set<SlowCell>;
}): ReactElement {
  return (
    <>
      <p>
        {trans._n(
          'This cell last took longer than its limit. Running it into the limit would replace its result.',
          'These cells last took longer than their limit. Running one into the limit would replace its result.',
          slow.length
        )}
      </p>
      {slow.map(each => {
        const name = trans.__('Cell %1', each.index + 1);
        const group = `nbwarden-slow-${each.index}`;
        return (
          <section key={group} className="nbwarden-Card">
            <h3>
              {name}
              <span className="nbwarden-Aside">
                {trans.__(
                  'took %1; its limit is %2',
                  formatOverrun(each.seconds, each.limit.seconds ?? 0),
                  formatSeconds(each.limit.seconds ?? 0)
                )}
              </span>
            </h3>
            <div className="nbwarden-Source">
              <div className="nbwarden-Line">
                <code>{gist(each.cell.source, 80)}</code>
              </div>
            </div>
            <div role="radiogroup" aria-label={name}>
              {each.canKeep && (
                <Choice
                  group={group}
                  chosen
                  onChange={() => raised.delete(each)}
                >
                  {trans.__('Keep its result')}
                </Choice>
              )}
              <Choice
                group={group}
                chosen={!each.canKeep}
                onChange={() => raised.add(each)}
              >
                {trans.__(
                  'Run with a higher limit (%1, saved in the cell)',
                  formatSeconds(higherLimit(each))
                )}
              </Choice>
            </div>
          </section>
        );
      })}
    </>
  );
}
