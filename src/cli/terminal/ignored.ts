// Names the notebooks that were left out, under the rule that did it.
import { byRule, type Ignored } from '../../core/verify/discovery';
import { IGNORE_FILE } from '../../core/verify/ignore';
import { inline } from './screen';

/** Names up to `most` for each rule. */
export function ignoredLines(ignored: readonly Ignored[], most = 10): string[] {
  const lines = byRule(ignored).flatMap(({ rule, paths }) => [
    `ignored by ${rule.pattern} (${rule.file ? `${rule.file}, line ${rule.line}` : 'built in'})`,
    ...paths.slice(0, most).map(path => `- ${path}`),
    ...(paths.length > most
      ? [`  and ${paths.length - most} more, which --list-only names`]
      : [])
  ]);
  if (ignored.some(({ rule }) => !rule.file)) {
    lines.push(
      `To verify one after all, add the line !NAME to ${IGNORE_FILE}.`
    );
  }
  return lines.map(inline);
}
