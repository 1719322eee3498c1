import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Global set-up, so that no test runs against the build of other sources. */
export default function build() {
  const script = join(__dirname, '../../scripts/ensure-built.mjs');
  execFileSync(process.execPath, [script, 'cli', 'lab'], { stdio: 'inherit' });
}
