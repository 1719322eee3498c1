import { expect, test } from 'vitest';
import { CONTRACT, differences, type ContractRun } from '../contract/cases';
import { Sandbox } from './sandbox';

function flagsFor({ choice, timeout, keepGoing, settings = {} }: ContractRun) {
  const valued = {
    '--up2id': choice?.kind === 'to-cell' && choice.cell,
    '--needed': choice?.kind === 'needed' && choice.cell,
    '--first': choice?.kind === 'first' && choice.count,
    '--chapter': choice?.kind === 'through-chapter' && choice.chapter,
    '--timeout': timeout,
    '--skip-tag': settings.skipTags,
    '--cache-domains': settings.cacheDomains,
    '--allow': settings.allow,
    '--ok-dests': settings.okDests,
    '--ok-effects': settings.okEffects
  };
  const switches = {
    '--exc-stop': !keepGoing,
    '--no-safe': settings.safeMode === false,
    '--replay-http': settings.httpReplay,
    '--block-magics': settings.blockMagics
  };
  return [
    ...Object.entries(valued).flatMap(([flag, value]) =>
      value ? [flag, String(value)] : []
    ),
    ...Object.entries(switches).flatMap(([flag, on]) => (on ? flag : []))
  ];
}

test.for(CONTRACT)('$name', async contract => {
  const box = new Sandbox(contract.files);
  const before = JSON.parse(
    box.notebook(contract.cells, 'a.ipynb', contract.metadata)
  );
  for (const run of contract.runs) {
    if ('rejects' in run.expect) {
      const { code, stderr } = await box.run(
        'exec',
        'a.ipynb',
        ...flagsFor(run)
      );
      expect(stderr).toContain(run.expect.rejects);
      expect(code).toBe(2);
    } else {
      const report = await box.exec(...flagsFor(run));
      expect(differences(report, run.expect)).toEqual([]);
      expect(report.code).toBe(run.expect.status === 'passed' ? 0 : 1);
    }
  }
  for (const [name, text] of Object.entries(contract.filesAfter ?? {})) {
    expect(box.read(name)).toBe(text);
  }
  for (const index of contract.untouched ?? []) {
    expect(box.json().cells[index]).toEqual(before.cells[index]);
  }
});
