// The tools for a call that answered `running`.
import { z } from 'zod';
import type { JsonObject } from '../../core/util/json';
import type { Call } from './call';
import { READS, tool, USUAL_WAIT, waitInput, type Context } from './tool';

const runInput = z
  .string()
  .min(1)
  .optional()
  .describe('From the answer that said "running". Default: the latest.');

async function answerOf(
  awaited: Call,
  seconds: number,
  { calls, call, digest }: Context
): Promise<JsonObject> {
  call.progress(0, 1, 'waiting for the run');
  const answer = await calls.answerOf(awaited, seconds);
  if (awaited.hasEnded) {
    digest.takeImagesOf(awaited.digest);
  }
  return answer;
}

export const awaitRun = tool({
  name: 'await_run',
  description:
    'Wait for a call that answered "running", and get its result, or "running" again.',
  annotations: READS,
  input: { run: runInput, wait: waitInput },
  run: ({ run, wait = USUAL_WAIT }, context) =>
    answerOf(context.calls.find(run), wait, context)
});

export const stopRun = tool({
  name: 'stop_run',
  description:
    'Interrupt a call that answered "running", and get its result so far. A kept kernel keeps its variables.',
  annotations: { ...READS, readOnlyHint: false },
  input: { run: runInput },
  run({ run }, context) {
    const call = context.calls.find(run);
    call.cancel();
    return answerOf(call, USUAL_WAIT, context);
  }
});
