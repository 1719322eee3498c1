// From a run's grants to the ruleset of its kernel, or to the reason why it has none.
import { isRunnable } from '../../core/notebook/notebook';
import { escapePath } from '../../core/safety/paths';
import type { Places, Right } from '../../core/safety/policy';
import type { ProjectFile } from '../../core/safety/projectFile';
import { policyRights } from '../../core/safety/rights';
import type { Safety } from '../../core/safety/safety';
import { asObject } from '../../core/util/json';
import { absolute } from '../system/files';
import type { SafeFlags } from '../flags/flags';
import {
  kernelFolder,
  type KernelFlags,
  type Kernels
} from '../kernels/kernels';
import type { Landlock, Ruleset } from '../kernels/ruleset';
import { locate, readNotebookFile, type NotebookFile } from '../notebook/file';
import { count } from '../terminal/screen';
import { Project } from './project';
import { safetyOf } from './safety';

/** No confined process can gain privileges. */
const GAINS_PRIVILEGES = /(?<![\w.-])(sudo|doas|pkexec|su(?= +-))(?![\w-])/;

/** For a run in which nobody is asked; undefined without safe mode. */
export async function landlockFor(
  file: NotebookFile,
  project: Project,
  flags: SafeFlags & KernelFlags
): Promise<Landlock | undefined> {
  if (!flags.safe) {
    return undefined;
  }
  const safety = safetyIn(project, flags);
  const off = policyObstacle(safety);
  if (off) {
    return { off };
  }
  const places = { root: project.root, folder: kernelFolder(file.path, flags) };
  // Only approvals need the notebook parsed before its kernel can start.
  const approved = approvedEffects(safety).length
    ? await approvedRights(file, project, flags)
    : [];
  const ruleset = rulesetOf(safety, approved, places);
  const privileged = ruleset.programs && GAINS_PRIVILEGES.exec(codeOf(file));
  return privileged ? { off: `${privileged[0]} may be run` } : { ruleset };
}

/** Why it will be off for these notebooks, or for some; null if it will be on for all. */
export async function whyLandlockIsOff(
  kernels: Kernels,
  flags: SafeFlags,
  notebooks: readonly string[],
  read: (root: string) => ProjectFile
): Promise<string | null> {
  if (!flags.safe || !kernels.landlockObstacle) {
    return null;
  }
  const obstacle = await kernels.landlockObstacle();
  const found = await Promise.all(
    notebooks.map(
      async notebook =>
        obstacle ??
        grantObstacle(
          notebook,
          new Project(locate(notebook), false, read),
          flags
        )
    )
  );
  const reasons = found.filter(Boolean);
  const where =
    reasons.length < notebooks.length
      ? ` in ${count(reasons.length, 'notebook')}`
      : '';
  return reasons.length ? [...new Set(reasons)].join(' or ') + where : null;
}

/** Without comments, in which a tutorial may well name `sudo`. */
function codeOf(file: NotebookFile): string {
  return (file.content.cells as unknown[])
    .map(asObject)
    .filter(cell => cell.cell_type === 'code')
    .map(({ source }) => [source].flat().join(''))
    .join('\n')
    .replace(/(^|\s)#.*/g, '');
}

/** Reads the notebook only if it may be allowed to start a process. */
async function grantObstacle(
  notebook: string,
  project: Project,
  flags: SafeFlags
): Promise<string | null> {
  const safety = safetyIn(project, flags);
  const effects = [...safety.policy.okEffects, ...approvedEffects(safety)];
  if (!effects.some(each => (each ?? 'process') === 'process')) {
    return policyObstacle(safety);
  }
  try {
    const file = readNotebookFile(notebook);
    return GAINS_PRIVILEGES.test(codeOf(file))
      ? ((await landlockFor(file, project, flags))?.off ?? null)
      : policyObstacle(safety);
  } catch {
    // Its run reports the fault.
    return null;
  }
}

function safetyIn(project: Project, flags: SafeFlags): Safety {
  return safetyOf(flags, project, 'guarded', absolute)!;
}

/** Nobody can list ahead the files of such a callable. */
function policyObstacle({ policy }: Safety): string | null {
  return policy.allow.length ? 'a callable is allowed every effect' : null;
}

/** Null stands for those that review finds. */
function approvedEffects({ approvals }: Safety): (string | null)[] {
  return approvals
    .flatMap(({ cells, functions }) => [
      ...cells.values(),
      ...functions.values()
    ])
    .flatMap(({ effects }) => effects);
}

async function approvedRights(
  file: NotebookFile,
  project: Project,
  flags: SafeFlags
): Promise<Right[]> {
  const { NotebookReview } = await import('./notebookReview');
  const notebook = await NotebookReview.open(file, project, flags);
  const review = notebook.review();
  const { grant, functions } = review.order(
    notebook.cells.filter(isRunnable).flatMap(cell => review.cell(cell).grant)
  );
  return [...grant, ...Object.values(functions).flat()];
}

function rulesetOf(
  { policy }: Safety,
  approved: readonly Right[],
  places: Places
): Ruleset {
  // A folder may be named `a[1]`, and nobody escapes that in a flag.
  const literal = {
    ...policy,
    okWrites: policy.okWrites.map(escapePath),
    okDests: policy.okDests.map(escapePath)
  };
  const rights = [
    ...approved,
    ...policyRights(policy, null, places),
    ...policyRights(literal, null, places),
    ...policy.okEffects.map(effect => ({ effect, target: null }))
  ];
  const patterns = (effect: Right['effect']): string[] => {
    const own = rights.filter(right => right.effect === effect);
    return [...new Set(own.map(({ target }) => target ?? '/**'))].sort();
  };
  return {
    root: places.root,
    write: patterns('write'),
    delete: patterns('delete'),
    programs: rights.some(({ effect }) => effect === 'process')
  };
}
