import js from '@eslint/js';
import { includeIgnoreFile } from '@eslint/compat';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import { fileURLToPath } from 'node:url';
import tseslint from 'typescript-eslint';

const ours = (...folders) => ({
  regex: `^(\\.\\./)+(${folders.join('|')})(/|$)`,
  message: 'See the layout in docs/contributing/architecture.md.'
});
const node = { regex: '^node:', message: 'This code also runs in a browser.' };
const browser = {
  regex: '^(react|@lumino/widgets|@jupyterlab/(?!services|nbformat|coreutils))',
  message: 'This code also runs in Node.'
};
const jupyter = { regex: '^@(jupyterlab|lumino)/', message: 'No host here.' };

const layer = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns }] }
});

export default defineConfig(
  includeIgnoreFile(fileURLToPath(new URL('.gitignore', import.meta.url))),
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['src/**/*.{ts,tsx}'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true }
      ]
    }
  },
  {
    files: ['tests/**', 'ui-tests/**', 'bench/**'],
    rules: { '@typescript-eslint/no-explicit-any': 'off' }
  },
  layer(
    'core',
    ours('analysis', 'kernel', 'lab', 'cli'),
    node,
    jupyter,
    browser
  ),
  layer('analysis', ours('kernel', 'lab', 'cli'), node, jupyter, browser),
  layer('kernel', ours('analysis', 'lab', 'cli'), node, browser),
  layer('lab', ours('cli'), node),
  layer('cli', ours('lab'), browser)
);
