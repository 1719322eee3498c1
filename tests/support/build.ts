import { execFileSync } from 'node:child_process';

/** Global set-up, so that no test runs against the bundle of other sources. */
export default function build() {
  execFileSync(process.execPath, ['scripts/ensure-built.mjs', 'cli'], {
    stdio: 'inherit'
  });
}
