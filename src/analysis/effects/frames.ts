/** The circumstances in which code runs: from which point of the notebook, and with which arguments. */
import { argumentOf, type Call } from '../syntax/ast';
import type { Scope, Site } from './outline';
import type { Values } from './values';

/** A call of one of the notebook's functions, whose arguments fill its parameters. */
export interface Invocation {
  readonly site: Site & { readonly expr: Call };
  /** The call spells out `self`, as in `Base.__init__(self)`. */
  readonly passesSelf: boolean;
}

export interface Frame {
  /** The index of the running cell; null if it may be any. */
  readonly cell: number | null;
  /** In a function, the point of that cell which waits for it. */
  readonly at: number | null;
  readonly call: (Invocation & { readonly caller: Frame }) | null;
  /** What was needed and is not known here. Shared with the frames that it calls. */
  readonly missing: { arguments: boolean; cell: boolean };
  readonly known: Map<object, Values>;
}

export function rootFrame(
  cell: number | null,
  at: number | null = null
): Frame {
  return {
    cell,
    at,
    call: null,
    missing: { arguments: false, cell: false },
    known: new Map()
  };
}

export function enter(caller: Frame, invocation: Invocation): Frame {
  return {
    ...caller,
    at: caller.at ?? invocation.site.at,
    call: { ...invocation, caller },
    known: new Map()
  };
}

/** What the call gives for a parameter, or else its default; null if that is unknown. */
export function argumentFor(
  name: string,
  { signature }: Scope,
  frame: Frame
): [Site, Frame] | null {
  if (!signature) {
    return null;
  }
  if (!frame.call) {
    frame.missing.arguments = true;
    return null;
  }
  const { site, passesSelf, caller } = frame.call;
  const { parameters, isMethod, defaults } = signature;
  const index = parameters.findIndex(one => one.name === name);
  const position = index - (isMethod && !passesSelf ? 1 : 0);
  if (position < 0 || parameters[index].rest) {
    return null;
  }
  const isKeywordOnly = parameters.slice(0, index).some(({ rest }) => rest);
  const given =
    argumentOf(site.expr, isKeywordOnly ? null : position, [name]) ??
    site.expr.args.find(({ value }) => value.kind === 'starred')?.value;
  const fallback = defaults.get(name);
  return given
    ? [{ ...site, expr: given }, caller]
    : fallback
      ? [fallback, frame]
      : null;
}
