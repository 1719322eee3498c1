import type { Report } from '../../core/report';

/** Cell by cell, since all outputs together may be more than a string can hold. */
export function printReport({ notebooks, ...head }: Report): void {
  const write = (text: string): boolean => process.stdout.write(text);
  const open = (fields: object, list: string): string =>
    `${JSON.stringify(fields).slice(0, -1)},"${list}":[`;
  write(open(head, 'notebooks'));
  notebooks.forEach(({ cells, ...notebook }, at) => {
    write(`${at ? ',' : ''}\n${open(notebook, 'cells')}`);
    cells.forEach((cell, index) =>
      write(`${index ? ',' : ''}\n ${JSON.stringify(cell)}`)
    );
    write(']}');
  });
  write(']}\n');
}
