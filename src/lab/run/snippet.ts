// Runs a snippet on an open notebook's kernel.
import { PathExt } from '@jupyterlab/coreutils';
import type { NotebookPanel } from '@jupyterlab/notebook';
import { systemClock } from '../../core/util/clock';
import { messageOf } from '../../core/util/errors';
import { evaluate, notEvaluated } from '../../kernel/evaluate';
import type { Evaluation, ICodeRequest } from '../../api/tokens';
import { loadAnalyzer } from '../common/analyzer';
import type { Environment } from './environment';
import { snippetAdvice } from './advice';
import { findPanel, openPanel } from './lookup';
import type { RunRegistry } from './registry';
import { connectSession } from './session';

/** A notebook that is not open is opened only if that starts no kernel. */
async function panelWithKernel(
  env: Environment,
  path: string | undefined
): Promise<NotebookPanel | undefined> {
  const open = findPanel(env, path);
  if (open || path === undefined) {
    return open;
  }
  const { sessions } = env.app.serviceManager;
  const session = await sessions.findByPath(PathExt.normalize(path));
  return session?.kernel ? openPanel(env, path) : undefined;
}

export async function executeCode(
  registry: RunRegistry,
  { code, path, timeout }: ICodeRequest
): Promise<Evaluation> {
  const { env } = registry;
  const panel = await panelWithKernel(env, path);
  if (!panel) {
    return notEvaluated('no active kernel');
  }
  const safety = registry.forPanel(panel).safety();
  try {
    await panel.context.ready;
    await Promise.all([safety.refresh(), connectSession(env, panel, false)]);
  } catch (error) {
    return notEvaluated(messageOf(error));
  }
  const settings = env.settings.current;
  return evaluate({
    code,
    kernel: panel.sessionContext.session?.kernel ?? null,
    clock: systemClock,
    timeout: timeout ?? settings.timeout,
    memoryLimit: settings.memoryLimit,
    safety: safety.inForce(),
    places: safety.places,
    localImports: settings.localImports,
    advice: snippetAdvice(env.trans),
    analyzer: loadAnalyzer
  });
}
