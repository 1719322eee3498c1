// nbwarden's icons.
import { LabIcon } from '@jupyterlab/ui-components';

const icon = (name: string, path: string): LabIcon =>
  new LabIcon({
    name: `nbwarden:${name}`,
    svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3 jp-icon-selectable" fill="#616161" fill-rule="evenodd" d="${path}"/></svg>`
  });

/** A shield with a play sign: nbwarden itself. */
export const wardenIcon = icon(
  'warden',
  'M12 1.5 3.5 5v6c0 5.3 3.6 10.1 8.5 11.5 4.9-1.4 8.5-6.2 8.5-11.5V5zM9.5 7.5l7 4.25-7 4.25z'
);

export const runToHereIcon = icon(
  'run-to-here',
  'M6 3l11 6.5L6 16zM4 18h16v3H4z'
);

/** A play sign beside the dot that marks an edited cell. */
export const runChangedIcon = icon(
  'run-changed',
  'M11 5.5 22 12l-11 6.5zM5 8.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7z'
);
