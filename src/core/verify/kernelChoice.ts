// Which kernelspec a notebook gets when nbwarden starts a kernel for it.
import type { Warning } from '../run/reasons';
import { InputError } from '../util/errors';
import { asObject, type JsonObject } from '../util/json';

/** From name to language. */
export type Kernelspecs = ReadonlyMap<string, string>;

export interface KernelWish {
  /** The kernelspec that the notebook names. */
  readonly name: string | null;
  /** In lower case; null if the notebook does not say and its kernel's name gives no hint. */
  readonly language: string | null;
}

export function kernelWish(metadata: JsonObject): KernelWish {
  const text = (value: unknown): string | null =>
    (typeof value === 'string' && value.trim().toLowerCase()) || null;
  const spec = asObject(metadata.kernelspec);
  const name = text(spec.name);
  const stated =
    text(spec.language) ?? text(asObject(metadata.language_info).name);
  const isPython = stated
    ? /^i?python\d*$/.test(stated)
    : (name ?? 'py').includes('py');
  return { name, language: isPython ? 'python' : stated };
}

/** The kernelspec that is named, else the only one for the language. */
export function matchKernelspec(
  wish: KernelWish,
  languages: Kernelspecs
): string | null {
  const names = [...languages.keys()];
  const speakers = names.filter(
    name => languages.get(name)!.toLowerCase() === wish.language
  );
  return (
    names.find(name => name.toLowerCase() === wish.name) ??
    (speakers.length === 1 ? speakers[0] : null)
  );
}

/** Every ipykernel calls itself `python3`, so that name asks for no Python in particular. */
function particularPython({ name, language }: KernelWish): string | null {
  return language === 'python' && name !== 'python3' ? name : null;
}

/**
 * Null stands for the host's usual Python. `specs` is called only if need be.
 * Throws `InputError` if no kernel speaks the notebook's language.
 */
export async function chooseKernelspec(
  wish: KernelWish,
  specs: () => Promise<Kernelspecs>
): Promise<string | null> {
  if (wish.language === 'python') {
    const name = particularPython(wish);
    return name && matchKernelspec({ name, language: null }, await specs());
  }
  const installed = await specs();
  const found = matchKernelspec(wish, installed);
  if (found === null) {
    const name = wish.name ? `"${wish.name}"` : `for ${wish.language}`;
    throw new InputError(
      `The kernel ${name} is not installed (there are: ${[...installed.keys()].join(', ') || 'none'}). Install it, or choose another kernel.`
    );
  }
  return found;
}

/** A server's usual Python: `python3` for a notebook that names it, else the server's default. */
export function usualPython(
  wished: string | null,
  serverDefault: string,
  specs: Kernelspecs
): string | undefined {
  return [wished ?? '', serverDefault, 'python3', ...specs.keys()].find(
    name => specs.get(name)?.toLowerCase() === 'python'
  );
}

/** A warning if `chooseKernelspec` gave another kernel than the named one. `used` describes it. */
export function missingKernelWarnings(
  wish: KernelWish,
  chosen: string | null,
  used: string
): Warning[] {
  const name = wish.language === 'python' ? particularPython(wish) : wish.name;
  return name && name !== chosen?.toLowerCase()
    ? [{ kind: 'missing-kernel', name, used }]
    : [];
}
