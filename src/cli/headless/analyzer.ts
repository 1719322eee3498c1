// Loads the parser for the command line.
import { readFileSync } from 'node:fs';
import type { Analyzer } from '../../core/facts/facts';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import type { JsonObject } from '../../core/util/json';
import { kernelWish } from '../../core/verify/kernelChoice';

let analyzer: Promise<Analyzer> | undefined;

/** The build puts the parser's files beside the bundle. */
export function loadAnalyzer(): Promise<Analyzer> {
  const beside = (name: string): Buffer =>
    readFileSync(new URL(name, import.meta.url));
  return (analyzer ??= import('../../analysis').then(({ createAnalyzer }) =>
    createAnalyzer({
      runtime: beside('web-tree-sitter.wasm'),
      grammar: beside('tree-sitter-python.wasm')
    })
  ));
}

/** For a notebook with this metadata. */
export async function analyzerFor(metadata: JsonObject): Promise<Analyzer> {
  return kernelWish(metadata).language === 'python'
    ? loadAnalyzer()
    : opaqueAnalyzer;
}
