// The variables on a failing line, in words.
import type { Failure, Variable } from '../../core/run/report';

function sizeOf({ shape, length, dtype }: Variable): string {
  const size = shape
    ? ` (${shape.join(', ')}${shape.length === 1 ? ',' : ''})`
    : length === undefined
      ? ''
      : ` of ${length}`;
  return dtype ? `${size} ${dtype}` : size;
}

/** Such as `rates: dict of 1 = {'usd': 1.1}`. */
export function variableLines(failure: Failure | undefined): string[] {
  return (failure?.variables ?? []).map(variable => {
    const { name, type, value, function: inside } = variable;
    const where = inside ? ` in ${inside}()` : '';
    const shown = value === undefined ? '' : ` = ${value}`;
    return `${name}${where}: ${type}${sizeOf(variable)}${shown}`;
  });
}
