/* eslint-disable no-control-regex */
export const ESCAPE =
  /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])?|[\0-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** Without colours or anything else that a terminal would act on. */
export function plain(text: string): string {
  return text.replace(ESCAPE, '');
}
