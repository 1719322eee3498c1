// Loads the Python parser into the page.
import type { Analyzer } from '../../core/facts/facts';

let loading: Promise<Analyzer> | null = null;

async function download(url: URL): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) {
    throw new Error(
      `the Python parser could not be loaded (HTTP ${response.status}). Reload the page and run again.`
    );
  }
  return new Uint8Array(await response.arrayBuffer());
}

async function load(): Promise<Analyzer> {
  // The bundler copies each file that is named like this into the extension.
  const [{ createAnalyzer }, runtime, grammar] = await Promise.all([
    import('../../analysis'),
    download(new URL('web-tree-sitter/web-tree-sitter.wasm', import.meta.url)),
    download(
      new URL('tree-sitter-python/tree-sitter-python.wasm', import.meta.url)
    )
  ]);
  return createAnalyzer({ runtime, grammar });
}

/** Fetches the parser on first use, and again after a failure. */
export function loadAnalyzer(): Promise<Analyzer> {
  return (loading ??= load().catch(error => {
    loading = null;
    throw error;
  }));
}
