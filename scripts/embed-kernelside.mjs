// Bundles the code that runs inside a kernel as text, so that a kernel needs no install.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const folder = new URL('../python/nbwarden/kernelside/', import.meta.url);
const sources = Object.fromEntries(
  readdirSync(folder, { recursive: true })
    .map(name => name.replaceAll('\\', '/'))
    .filter(name => name.endsWith('.py'))
    .sort()
    .map(name => [
      name.slice(0, -'.py'.length).replaceAll('/', '.'),
      readFileSync(new URL(name, folder), 'utf8')
    ])
);
writeFileSync(
  new URL('../src/kernel/sources.generated.ts', import.meta.url),
  `export const SOURCES: Record<string, string> = ${JSON.stringify(sources)};\n`
);
