// Bundles the command line into the Python package.
import { build } from 'esbuild';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';

const BUNDLE = 'python/nbwarden/bundle';
// Anywhere else, Deno would first parse every file for its imports, which triples a first start.
const OUT = join(BUNDLE, 'node_modules', 'nbwarden');
const WASM = [
  'web-tree-sitter/web-tree-sitter.wasm',
  'tree-sitter-python/tree-sitter-python.wasm'
];
const require = createRequire(import.meta.url);

// The kernel connection takes two names from its package's index, which would bring every
// other service along, and an HTTP client that our own sockets and API calls replace.
const leanServices = {
  name: 'lean-services',
  setup(plugin) {
    const standIns = {
      '..': 'exports.CommsOverSubshells = require("./kernel/comm").CommsOverSubshells;',
      '../serverconnection': ''
    };
    plugin.onResolve({ filter: /^\.\.(\/serverconnection)?$/ }, found =>
      /services[\\/]lib[\\/]kernel/.test(found.importer)
        ? { path: found.path, namespace: 'lean', pluginData: found.resolveDir }
        : undefined
    );
    plugin.onLoad({ filter: /./, namespace: 'lean' }, found => ({
      contents: standIns[found.path],
      resolveDir: join(found.pluginData, '..')
    }));
  }
};

// Loading these would be a sixth of every command's start.
const loadLess = {
  name: 'load-less',
  setup(plugin) {
    const standIns = {
      '@jupyterlab/services':
        'export * as KernelMessage from "@jupyterlab/services/lib/kernel/messages";',
      marked: `let marked; for (const name of ['Lexer', 'Parser'])
        Object.defineProperty(exports, name, { get: () => (marked ??= require('marked'))[name] });`
    };
    plugin.onResolve({ filter: /^(@jupyterlab\/services|marked)$/ }, found =>
      found.namespace === 'file'
        ? { path: found.path, namespace: 'less', pluginData: found.resolveDir }
        : undefined
    );
    plugin.onLoad({ filter: /./, namespace: 'less' }, found => ({
      contents: standIns[found.path],
      resolveDir: found.pluginData
    }));
  }
};

rmSync(BUNDLE, { recursive: true, force: true });
await build({
  entryPoints: {
    main: 'src/cli/start.ts',
    reaper: 'src/cli/kernels/reaper.ts'
  },
  outdir: OUT,
  outExtension: { '.js': '.mjs' },
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  legalComments: 'linked',
  // `ws` would look for native helpers in the project around the environment.
  define: {
    'process.env.WS_NO_BUFFER_UTIL': 'true',
    'process.env.WS_NO_UTF_8_VALIDATE': 'true'
  },
  plugins: [leanServices, loadLess],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);"
  }
});
for (const file of WASM) {
  copyFileSync(require.resolve(file), join(OUT, basename(file)));
}
// Or the runtime would look further up, and find that of the project around the environment.
writeFileSync(join(OUT, 'package.json'), '{ "type": "module" }\n');
