// The part of JupyterLab's translation bundle that the engine's words need.
export interface Translator {
  /** Fills `%1`, `%2` and so on. */
  __(text: string, ...values: unknown[]): string;
}

export const ENGLISH: Translator = {
  __: (text, ...values) =>
    text.replace(/%(\d)/g, (_, number) => String(values[number - 1]))
};
