// The file that `--junit` names.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { NotebookReport } from '../../core/run/report';
import { InputError } from '../../core/util/errors';
import { checkWritable, reasonOf, shown, writeWhole } from '../system/files';
import { junitXml } from './junit';

/** Throws `InputError` before any notebook runs, if the file cannot be written. */
export function prepareJunit(file: string, dryRun?: boolean): void {
  if (/\.ipynb$/i.test(file)) {
    throw new InputError(`--junit takes the XML file to write, not ${file}.`);
  }
  checkWritable(file, true);
  try {
    if (!dryRun) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
    }
  } catch (error) {
    throw new InputError(`Cannot write ${shown(file)}: ${reasonOf(error)}.`);
  }
}

/** Returns whether that worked. */
export function writeJunit(
  file: string,
  reports: NotebookReport[],
  seconds: number
): boolean {
  try {
    writeWhole(file, junitXml(reports, seconds));
    return true;
  } catch (error) {
    process.stderr.write(
      `nbwarden: Cannot write ${shown(file)}: ${reasonOf(error)}.\n`
    );
    return false;
  }
}
