import { NO_MODULES } from '../../src/core/facts/modules';
import { analyzer, cellsOf } from './analyzer';

/** Each cell's findings, as `line effect reason target <pattern>`. A pattern that is the target is left out. */
export function findings(sources: string[], modules = NO_MODULES) {
  const cells = cellsOf(sources);
  const facts = analyzer.withModules(modules).facts(cells);
  return cells.map(({ key }) =>
    facts
      .cell(key)
      .findings.map(one =>
        [
          one.line,
          one.shell ? 'shell' : one.effect,
          one.reason,
          one.target,
          one.pattern !== one.target && `<${one.pattern}>`,
          !one.enforceable && 'unenforceable'
        ]
          .filter(Boolean)
          .join(' ')
      )
  );
}
