// An old Node cannot even parse the rest, so this is a file of its own.
import { restoreEnvironment } from './system/runtime';

if (parseInt(process.versions.node) < 20) {
  process.stderr.write(
    `nbwarden: the command line needs Node.js 20 or later, and ${process.execPath} is ${process.version}. Get a newer one from https://nodejs.org\n`
  );
  process.exitCode = 2;
} else {
  restoreEnvironment();
  void import('./main');
}
