// The engine's half of the cases that python/tests/test_policy.py puts to the Python reader.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Policy } from '../../src/core/safety/policy';
import {
  parseProjectFile,
  projectPolicy
} from '../../src/core/safety/projectFile';

const CASES = JSON.parse(
  readFileSync(new URL('projectFiles.json', import.meta.url), 'utf8')
) as { name: string; text: string; policy?: Policy; problem?: string }[];
const NOTHING = {
  allow: [],
  okWrites: [],
  okDests: [],
  okHosts: [],
  okEffects: []
};

test.each(CASES)('a project file with $name', ({ text, policy, problem }) => {
  const read = (): Policy => projectPolicy(parseProjectFile(text, 'file'));
  if (problem) {
    expect(read).toThrow(problem);
  } else {
    expect(read()).toEqual({ ...NOTHING, ...policy });
  }
});
