// Bundles the command line into the Python package.
import { build } from 'esbuild';

await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: 'python/nbwarden/bundle',
  bundle: true,
  platform: 'node',
  target: 'node20'
});
