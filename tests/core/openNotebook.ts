import { vi } from 'vitest';
import { RunState } from '../../src/core/run/runState';
import { Run } from '../../src/core/run/run';
import { systemClock } from '../../src/core/util/clock';
import { KernelRunner } from '../../src/kernel/runner';
import { until } from '../kernel/driver';
import { analyzer, safetyOf } from './analysed';
import { notebookOf } from './notebooks';

/** A notebook that a test edits as a person would, and a host around it. */
export function openOn(kernel, root, sources, overrides = {}) {
  let cells = [...notebookOf(sources).cells()];
  const change = (key, fields) => {
    cells = cells.map(cell =>
      cell.key === key ? { ...cell, ...fields } : cell
    );
  };
  const notebook = {
    path: 'a.ipynb',
    revision: 0,
    metadata: () => ({}),
    cells: () => cells,
    cell: key =>
      cells[Number(key)]?.key === key
        ? cells[Number(key)]
        : cells.find(cell => cell.key === key),
    setCellMetadata: (key, name, value) =>
      change(key, {
        metadata: { ...notebook.cell(key)!.metadata, [name]: value }
      }),
    outputs: () => [],
    savedOutline: () => ({ errors: ['AttributeError'], hasOutput: false }),
    appendOutput: vi.fn()
  };
  const safety = safetyOf();
  const begun: string[] = [];
  let text = '';
  const host: any = {
    notebook,
    runner: new KernelRunner({
      clock: systemClock,
      kernel: () => kernel,
      send(cell, metadata) {
        const content = {
          code: cell.source,
          allow_stdin: true,
          stop_on_error: false
        };
        const future = kernel.requestExecute(content, false, metadata);
        future.onIOPub = message => void (text += message.content.text ?? '');
        return {
          future,
          begin: () => begun.push(cell.key),
          undo: () => undefined
        };
      }
    }),
    clock: systemClock,
    places: { root, folder: root },
    advice: () => 'Mend it.',
    runState: new RunState(),
    analyzer: async () => analyzer,
    safety: () => safety,
    ...overrides
  };
  return {
    host,
    begun,
    printed: part => until(() => text.includes(part)),
    edit(key, source) {
      change(key, { source });
      notebook.revision++;
    },
    insert(at, source, type = 'code') {
      const cell = { key: source, id: null, type, source, metadata: {} };
      cells = cells.toSpliced(at, 0, cell as any);
      notebook.revision++;
    },
    arrange(...keys) {
      cells = keys.map(notebook.cell) as any;
      notebook.revision++;
    },
    start: (options = {}) =>
      new Run(host, {
        choice: { kind: 'all' },
        defaultTimeout: 60,
        keepGoing: false,
        skipTags: [],
        fingerprints: 'honour',
        hold: true,
        localImports: false,
        outputs: false,
        ...options
      })
  };
}

export const statuses = report => report.cells.map(cell => cell.status);
