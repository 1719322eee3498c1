// What differs from one run to the next though the result is the same.
// Each pattern needs the words that a tool prints around a number, so that no result can pass for noise.
import { tmpdir } from 'node:os';
import { plain } from '../../core/util/escapes';
import type { Section } from './sections';

const TIME = String.raw`(?:\d[\d.e+]{0,20} ?(?:[nuµμm]?s|min|h|d)\b ?){1,4}`;
const TEMPORARY_FOLDERS = [
  tmpdir().replace(/[^\w/]/g, '\\$&'),
  '(?:/private)?(?:/var)?/tmp',
  String.raw`(?:/private)?/var/folders/[\w+-]+/[\w+-]+/T`,
  String.raw`[A-Z]:\\{1,2}Users\\{1,2}[^\\]{1,64}\\{1,2}AppData\\{1,2}Local\\{1,2}Temp`
];

const pattern = (source: string): RegExp => new RegExp(source, 'g');

/** Applied to each line, in this order. */
const MASKS: readonly (readonly [RegExp, string])[] = [
  // Addresses in the text of an object, in Python and in R.
  [/\b(at|@) 0x(?:[\da-f]{9,16}\b|[\da-f]{6,8}(?=[>;]))/gi, '$1 <address>'],
  [/<(environment|bytecode|pointer): 0x[\da-f]+>/g, '<$1: <address>>'],
  [/(Mock\b[^<>]{0,200} id=)'\d+'>/g, '$1<address>>'],
  // A figure's size in pixels follows the defaults of Matplotlib's version and of the front end.
  [/<Figure size [\d.]+x[\d.]+ (?=with \d+ Axes>)/g, '<Figure '],
  // %time, %timeit, the test runners, and the verbose modes of joblib, scikit-learn and Keras.
  [
    pattern(`CPU times: (?:user ${TIME}, sys: ${TIME}, )?total: ${TIME}`),
    'CPU times: <time>'
  ],
  [pattern(`(Wall time:|total time=) +${TIME}`), '$1 <time>'],
  [
    pattern(
      String.raw`(?<![\d.])${TIME}(?:±|\+-) ${TIME}per loop \(mean [^)]{1,80}\)`
    ),
    '<time> per loop'
  ],
  [/^(Ran \d+ tests? in) [\d.]+s$/g, '$1 <time>'],
  [/(\d (?:passed|failed|skipped|warnings?|errors?) in) [\d.]+s/g, '$1 <time>'],
  [/^(\[Parallel\(n_jobs=[^|]*\| elapsed:).*/g, '$1 <time>'],
  [/ \d+s \d+[mu]?s\/step\b/g, ' <time>/step'],
  // The time of a record of `logging`.
  [
    /^(\[?)\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}(?=.*\b(?:DEBUG|INFO|WARNING|ERROR|CRITICAL)\b)/g,
    '$1<time>'
  ],
  // Temporary paths, and the place where packages are installed.
  [
    pattern(
      String.raw`(?<![\w.-])(?:${TEMPORARY_FOLDERS.join('|')})(?![\w.-])`
    ),
    '<tmp>'
  ],
  [/<tmp>[\\/]+ipykernel_\d+[\\/]+\d+\.py|<ipython-input-\d+-\w+>/g, '<cell>'],
  [/(<tmp>[\\/]+Rtmp)[A-Za-z\d]{6}\b/g, '$1'],
  [/^\S*[\\/](?:site|dist)-packages(?=[\\/]\S+:\d+: \w*Warning)/g, '<packages>']
];

/** Lines that a tool prints in some runs only. */
const OCCASIONAL =
  /^(?:The slowest run took [\d.]+ times longer than the fastest\..*|(?:Compiler|Parser) *(?:time)?: [\d.]+ s|\[[# ]+\] \| +\d+% Completed \|.*)$/;

/** From the start of a line to the end of its last tqdm bar, such as `[00:01<00:00, 9.8it/s]`. */
const PROGRESS_BAR =
  /^.*\[\d+:[\d:]+(?:<[\d:?]+)?, +[\d.?]+ ?(?:[\w ]{0,30}\/s|s\/[\w ]{1,30})(?:, [^\]]{0,500})?\] */;

/** Python orders a set of strings by hashes that are new in each process. */
const SET_OF_STRINGS = /\{('[^'\\]{0,500}'(?:, '[^'\\]{0,500}'){1,1000})\}/g;

const RANDOM_ID =
  /[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}|\bT_[\da-f]{5}(?![\da-f])/g;

/** Libraries make up ids for their HTML elements, and repeat them in styles and scripts. */
function maskMarkup(text: string): string {
  const attributes = text.match(/\sid=(?:"[^"]{0,200}"|'[^']{0,200}')/g) ?? [];
  const ids = new Set(attributes.flatMap(each => each.match(RANDOM_ID) ?? []));
  return text
    .replace(RANDOM_ID, found => (ids.has(found) ? '<id>' : found))
    .replace(/(data:image\/[\w.+-]+;base64,)[\w+/=]+/g, '$1<image>');
}

function maskLine(line: string): string {
  return MASKS.reduce((text, [noise, mask]) => text.replace(noise, mask), line)
    .replace(
      SET_OF_STRINGS,
      (_, items: string) =>
        `{${items
          .match(/'[^']*'/g)!
          .sort()
          .join(', ')}}`
    )
    .trimEnd();
}

/** The lines of a section that say something about the result. */
export function steadyLines({ kind, text }: Section): string[] {
  const lines = plain(kind === 'text/html' ? maskMarkup(text) : text)
    .replace(/\r?\n$/, '')
    .split(/\r?\n/);
  return lines.flatMap(line => {
    const rest = maskLine(line.replace(PROGRESS_BAR, ''));
    // A bar that is wiped or nested leaves blank lines behind.
    const isLeftOver = !rest && (kind === 'stderr' || line.trim() !== '');
    return isLeftOver || OCCASIONAL.test(rest) ? [] : rest;
  });
}

/** The eight characters with which `tempfile` ends a name. */
const NAME_ENDING =
  /(?<=<tmp>[\\/]{1,2}[\w.-]{0,100}|[\\/]tmp)([a-z\d_]{8})(?![\w-])/;

/** Two endings that differ only in their digits were not drawn at random: they hold a number. */
export function isSameLine(saved: string, now: string): boolean {
  if (saved === now || !saved.includes('tmp')) {
    return saved === now;
  }
  const [ours, theirs] = [saved, now].map(line => line.split(NAME_ENDING));
  const letters = (ending: string): string => ending.replace(/\d+/g, '0');
  return (
    ours.length === theirs.length &&
    ours.every(
      (piece, at) =>
        piece === theirs[at] ||
        (at % 2 === 1 && letters(piece) !== letters(theirs[at]))
    )
  );
}
