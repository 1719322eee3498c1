/**
 * Folders, and what verifying them must give on every host.
 *
 * A host puts `files` in a new project, installs the Python kernelspec `named`,
 * whose kernels have WHICH=named in their environment, and verifies `course`.
 */
import { notebookOf, type ContractCase } from './cases';

export interface VerifyCase {
  name: string;
  files: Record<string, string>;
  /** Parts of each notebook's report, in order. Paths count from the project. */
  notebooks: Record<
    string,
    { status: string; message?: string; warning?: string; stdout?: string }
  >;
  /** The rule that leaves each out: its pattern, then its file and line. */
  ignored?: Record<string, string>;
}

const notebook = (
  cells: ContractCase['cells'],
  metadata?: Record<string, unknown>
) => JSON.stringify(notebookOf({ cells, metadata }));
const naming = (name: string, language = 'python') =>
  notebook(["import os; print(os.environ.get('WHICH'))"], {
    kernelspec: { name, language }
  });
const EMPTY = notebook([]);
const passed = { status: 'passed' };

export const VERIFY_CONTRACT: VerifyCase[] = [
  {
    name: 'an ignore file above counts from its own folder and from the scanned one',
    files: {
      '.nbignore':
        '\uFEFF# drafts\r\ncourse/old/\r\nweek/slow.ipynb\r\ncourse/\r\n',
      'course/a.ipynb': EMPTY,
      'course/old/b.ipynb': EMPTY,
      'course/week/slow.ipynb': EMPTY
    },
    notebooks: { 'course/a.ipynb': passed },
    ignored: {
      'course/old/b.ipynb': 'course/old/ .nbignore:2',
      'course/week/slow.ipynb': 'week/slow.ipynb .nbignore:3'
    }
  },
  {
    name: 'the nearest ignore file decides, and takes back what a built-in rule drops',
    files: {
      '.nbignore': 'a.ipynb',
      'course/.nbignore': 'b.ipynb\n!exercise_physiology/',
      'course/a.ipynb': EMPTY,
      'course/b.ipynb': EMPTY,
      'course/exercise1.ipynb': EMPTY,
      'course/exercise_physiology/broken.ipynb': '{"cells": ['
    },
    notebooks: {
      'course/a.ipynb': passed,
      'course/exercise_physiology/broken.ipynb': {
        status: 'failed',
        message: 'truncated'
      }
    },
    ignored: {
      'course/b.ipynb': 'b.ipynb course/.nbignore:1',
      'course/exercise1.ipynb': 'exercise* built in'
    }
  },
  {
    name: 'a notebook gets the kernel that it names, or a warning, or fails alone',
    files: {
      'course/a.ipynb': naming('Named'),
      'course/b.ipynb': naming('conda-env-gone-py'),
      'course/c.ipynb': naming('rexx', 'rexx')
    },
    notebooks: {
      'course/a.ipynb': { status: 'passed', stdout: 'named\n' },
      'course/b.ipynb': {
        status: 'passed',
        stdout: 'None\n',
        warning: '"conda-env-gone-py" is not installed, so'
      },
      'course/c.ipynb': { status: 'failed', message: '"rexx" is not installed' }
    }
  },
  {
    name: "a notebook's own limit holds, a failure ends it, and skip_exec skips",
    files: {
      'course/a.ipynb': notebook(['#| timeout: soon\n1']),
      'course/b.ipynb': notebook(['while True: pass', "print('after')"], {
        execution: { timeout: 0.2 }
      }),
      'course/c.ipynb': notebook([
        { type: 'raw', source: '---\nskip_exec: true\n---' },
        '1/0'
      ])
    },
    notebooks: {
      'course/a.ipynb': {
        status: 'passed',
        warning: 'not a number of seconds'
      },
      'course/b.ipynb': { status: 'failed', message: '0.2s', stdout: '' },
      'course/c.ipynb': { status: 'skipped' }
    }
  },
  {
    name: 'an exit hook runs under the guard, and its block fails the notebook',
    files: {
      'course/data.csv': '',
      'course/a.ipynb': notebook([
        "import atexit, os\n@atexit.register\ndef tidy():\n  try: os.remove('data.csv')\n  except BaseException: pass"
      ])
    },
    notebooks: { 'course/a.ipynb': { status: 'failed', message: 'data.csv' } }
  }
];

/** A report in the shape of a case. `prefix` is what its paths have before the project's. */
export function outline(report: any, { notebooks }: VerifyCase, prefix = '') {
  const local = (path: string) => path.slice(prefix.length);
  const part = (text: string, wanted = '') =>
    (text.includes(wanted) ? wanted : text) || undefined;
  return {
    notebooks: report.notebooks.map((found: any) => {
      const wanted = notebooks[local(found.path)] ?? {};
      const warnings = found.warnings.join('\n');
      return [
        local(found.path),
        {
          status: found.status,
          message: part(found.message, wanted.message),
          warning: part(warnings, wanted.warning ?? warnings),
          stdout:
            wanted.stdout === undefined
              ? undefined
              : found.cells.map((cell: any) => cell.stdout).join('')
        }
      ];
    }),
    ignored: Object.fromEntries(
      report.ignored.map((path: string) => {
        const { pattern, file, line } = report.ignoredBy[path];
        return [
          local(path),
          `${pattern} ${file ? `${local(file)}:${line}` : 'built in'}`
        ];
      })
    )
  };
}

export function expectedOutline({ notebooks, ignored = {} }: VerifyCase) {
  return { notebooks: Object.entries(notebooks), ignored };
}
