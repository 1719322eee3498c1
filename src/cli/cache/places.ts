// Writes paths so that they still hold when a project or its environment lies elsewhere.
import * as fs from 'node:fs';
import * as path from 'node:path';

export const ROOT = '<root>';
export const ENVIRONMENT = '<environment>';

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Unlike `pathBelow`, it leaves `..` alone. */
export function isWithin(file: string, folder: string): boolean {
  return file === folder || file.startsWith(`${folder}/`);
}

/** Part of Python, a package or the system, and so much the same for every notebook. */
export function isInstalled(file: string): boolean {
  return /\/lib(64)?\/python[\d.]+t?(\/|$)|\/(site|dist)-packages(\/|$)|^\/(usr\/)?(lib|lib64|bin)\/|^\/(etc|usr\/share)\//.test(
    file
  );
}

/** The virtual or conda environment that an interpreter belongs to. */
export function environmentOf(python: string): string | null {
  const folder = path.dirname(path.dirname(python));
  const isMarked = (mark: string): boolean =>
    fs.existsSync(path.join(folder, mark));
  return ['pyvenv.cfg', 'conda-meta'].some(isMarked) ? folder : null;
}

/** Where a notebook's project and environment are now. */
export class Places {
  /** Each name with its folder, the innermost first. */
  private readonly _named: [string, string][];

  constructor(
    readonly root: string,
    readonly environment: string | null
  ) {
    const named: [string, string][] = [
      [ROOT, root],
      [ENVIRONMENT, environment ?? '/']
    ];
    this._named = named
      .filter(([, folder]) => folder !== '/')
      .sort((a, b) => b[1].length - a[1].length);
  }

  /** With the names of the places, wherever their paths occur. */
  portable(text: string): string {
    for (const [name, folder] of this._named) {
      if (text.includes(folder)) {
        const whole = `(?<![\\w./>-])${escapeRegExp(folder)}(?![\\w.-])`;
        text = text.replace(new RegExp(whole, 'g'), name);
      }
    }
    return text;
  }

  portablePath(file: string): string {
    const found = this._named.find(([, folder]) => isWithin(file, folder));
    return found ? found[0] + file.slice(found[1].length) : file;
  }

  actualPath(file: string): string {
    const found = this._named.find(([name]) => isWithin(file, name));
    return found ? found[1] + file.slice(found[0].length) : file;
  }

  /** Whether the path leads down to one of the places, and so must be a folder. */
  liesAbove(file: string): boolean {
    return (
      file === '/' ||
      this._named.some(([, folder]) => folder.startsWith(`${file}/`))
    );
  }
}
