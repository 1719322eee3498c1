// Turns a cell's outputs into texts that do not depend on how the kernel sent them.
import { StreamText } from '../../core/notebook/streamText';
import {
  asObject,
  asStrings,
  isObject,
  type JsonObject
} from '../../core/util/json';

export interface Section {
  /** `stdout`, `stderr`, `error`, `image` or a MIME type. */
  readonly kind: string;
  readonly text: string;
}

const IMAGE = /^(?:image\/|application\/pdf$)/;
const JSON_TYPE = /[/+]json$/;
/** It holds only a random id. The widget's text says what it shows. */
const WIDGET_VIEW = 'application/vnd.jupyter.widget-view+json';
/** What a hosted notebook or an editor adds for its own viewers. */
const FRONT_END_TYPE =
  /^application\/vnd\.(?:google\.colaboratory|microsoft\.datawrangler|deepnote|databricks)\./;
const PANDAS_TABLE =
  /<div>\n<style scoped>[^]*?<\/table>\n(?:<p>.*<\/p>\n)?<\/div>/;
const COLAB_SERIES = /<\/div><br><label><b>dtype:<\/b> [^<]*<\/label>\s*$/;

/** A file may hold a text as a list of lines. */
const textOf = (value: unknown): string =>
  typeof value === 'string' ? value : asStrings(value).join('');

function sortedJson(value: unknown): string {
  const sort = (_: string, part: unknown): unknown =>
    isObject(part)
      ? Object.fromEntries(
          Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))
        )
      : part;
  return JSON.stringify(value, sort, 1);
}

/** Colab puts buttons around a DataFrame's table, and gives a Series one that pandas does not. */
function withoutFrontEnd(bundle: JsonObject): JsonObject {
  const data = Object.fromEntries(
    Object.entries(bundle).filter(([type]) => !FRONT_END_TYPE.test(type))
  );
  const html = textOf(data['text/html']);
  if (html.includes('class="colab-df-container"')) {
    data['text/html'] = PANDAS_TABLE.exec(html)?.[0] ?? html;
  } else if (COLAB_SERIES.test(html)) {
    delete data['text/html'];
  }
  return data;
}

function richSections(output: JsonObject): Section[] {
  if (output.output_type === 'error') {
    return [{ kind: 'error', text: `${output.ename}: ${output.evalue}` }];
  }
  const data = withoutFrontEnd(asObject(output.data));
  const types = Object.keys(data).sort();
  // Plain text comes first, since its diff is the easiest to read.
  const texts = [
    ...types.filter(type => type === 'text/plain'),
    ...types.filter(type => type !== 'text/plain')
  ]
    .filter(type => !IMAGE.test(type) && type !== WIDGET_VIEW)
    .map(kind => ({
      kind,
      text: JSON_TYPE.test(kind) ? sortedJson(data[kind]) : textOf(data[kind])
    }));
  return types.some(type => IMAGE.test(type))
    ? [...texts, { kind: 'image', text: '(an image)' }]
    : texts;
}

/** Each stream as one text, then the other outputs in their order. */
export function sectionsOf(outputs: readonly JsonObject[]): Section[] {
  const streams = ['stdout', 'stderr'].flatMap(kind => {
    const printed = outputs
      .filter(output => output.output_type === 'stream' && output.name === kind)
      .map(output => textOf(output.text));
    const shown = new StreamText();
    shown.write(printed.join(''));
    return shown.length ? { kind, text: `${shown}` } : [];
  });
  return [...streams, ...outputs.flatMap(richSections)];
}
