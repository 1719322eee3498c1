/** Plotly. */
import { type Library, WRITES_IF_GIVEN, WRITES_SECOND } from './library';

export const plotly: Library = {
  effects: [
    ['.write_{html,image}', WRITES_IF_GIVEN],
    // Unlike the methods of those names, these take the figure first.
    ['plotly.io.to_{html,json}'],
    ['plotly.io.write_{html,json,image}', WRITES_SECOND]
  ],
  dataflow: { families: { chart: 'plotly' } }
};
