import type { ProjectModules } from '../../src/core/facts/modules';
import { fixtures } from './analyzer';

/** From sources by path. */
export function modulesOf(files: Record<string, string>): ProjectModules {
  return new Map(
    Object.entries(files).map(([path, source]) => [
      path.replace(/(?:\/__init__)?\.py$/, '').replaceAll('/', '.'),
      { path, source }
    ])
  );
}

/** Fixtures in which the first cells are files, each opened by `# file: helper.py`. */
export function projectFixtures(folder: string) {
  return fixtures(folder).map(({ title, sources, expected }) => {
    const files = sources.flatMap(source => {
      const match = /^# file: (\S+)\n?([^]*)/.exec(source);
      return match ? [[match[1], match[2]]] : [];
    });
    return {
      title,
      files: Object.fromEntries(files) as Record<string, string>,
      sources: sources.slice(files.length),
      expected: expected.slice(files.length)
    };
  });
}

/** A cell that puts the files in place. */
export function writing(files: Record<string, string>): string {
  return `import pathlib as _p
for _name, _text in ${JSON.stringify(files)}.items():
    _p.Path(_name).parent.mkdir(parents=True, exist_ok=True)
    _p.Path(_name).write_text(_text)`;
}
