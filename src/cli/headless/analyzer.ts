// Loads the parser for the command line.
import { readFileSync } from 'node:fs';
import { type Analyzer, seeingModules } from '../../core/facts/facts';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import type { Notebook } from '../../core/notebook/notebook';
import type { JsonObject } from '../../core/util/json';
import { kernelWish } from '../../core/verify/kernelChoice';
import { kernelFolder, type KernelFlags } from '../kernels/kernels';
import { projectFiles } from './projectFiles';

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

/** One that sees through the notebook's modules as they are now. `file` and `root` are absolute. */
export async function analyzerInProject(
  notebook: Pick<Notebook, 'cells'>,
  {
    file,
    root,
    server,
    cwd
  }: { file: string; root: string } & Pick<KernelFlags, 'server' | 'cwd'>,
  base: Promise<Analyzer> = loadAnalyzer()
): Promise<Analyzer> {
  const [plain, cells] = [await base, notebook.cells()];
  const folder = kernelFolder(file, { cwd });
  const seeing = await seeingModules(
    plain,
    cells,
    projectFiles(folder, root, server)
  );
  if (seeing !== plain || server === undefined) {
    return seeing;
  }
  // A Kernel Gateway shows no files. Approvals are for the copies here, which are too unsure for dataflow.
  const { facts } = await seeingModules(
    plain,
    cells,
    projectFiles(folder, root)
  );
  return { ...plain, facts };
}
