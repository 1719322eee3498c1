// Reads the table `[tool.nbwarden]` of the project's pyproject.toml.
import * as path from 'node:path';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject, isObject, type JsonObject } from '../../core/util/json';
import { findRoot } from '../headless/project';
import { readText, shown } from '../system/files';

/** A file without a key `nbwarden` is not parsed: that takes time, and its faults are not ours. */
const OUR_KEY =
  /\.\s*["']?nbwarden["']?\s*[.=\]]|(?:^|[{,])\s*["']?nbwarden["']?\s*(?:\.|=(?!=))|^\s*\[\s*nbwarden\b/im;

export interface Pyproject {
  /** The path to show. */
  readonly name: string;
  readonly folder: string;
  readonly table: JsonObject;
}

async function parseToml(text: string, name: string): Promise<JsonObject> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    const where = error instanceof TomlError ? `, line ${error.line}` : '';
    throw new InputError(`${name}${where}: ${messageOf(error).trimEnd()}`);
  }
}

/** That of the working directory's project; null if it has no such table. */
export async function readPyproject(): Promise<Pyproject | null> {
  const folder = findRoot(process.cwd());
  const file = path.join(folder, 'pyproject.toml');
  const name = shown(file);
  const text = readText(file);
  if (text === null || !OUR_KEY.test(text)) {
    return null;
  }
  const document = await parseToml(text, name);
  const misnamed = Object.entries(document)
    .flatMap(([top, value]) => [
      top,
      ...Object.keys(asObject(value)).map(key => `${top}.${key}`)
    ])
    .find(key => /^(tools?\.)?nbwarden$/i.test(key) && key !== 'tool.nbwarden');
  if (misnamed) {
    throw new InputError(`${name}: write [tool.nbwarden], not [${misnamed}].`);
  }
  const table = asObject(document.tool).nbwarden;
  if (table !== undefined && !isObject(table)) {
    throw new InputError(`${name}: [tool.nbwarden] must be a single table.`);
  }
  return table ? { name, folder, table } : null;
}
