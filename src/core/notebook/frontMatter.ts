/** YAML between two `---` lines at the start of a cell. */
export const FRONT_MATTER =
  /^\s*---[ \t]*\r?\n(?=[ \t]*[\w-]+[ \t]*:|#[^\n]*\n[ \t]*[\w-]+[ \t]*:)([^]*?)\r?\n(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/;
