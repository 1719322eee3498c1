// Writes the reference of flags, settings and MCP tools from their declarations.
// Usage: npm run docs:reference [-- FOLDER]
// Flags and tools are asked of the built command, so the pages say what users and agents are told.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual, promisify } from 'node:util';

const ROOT = join(import.meta.dirname, '..');
const NBWARDEN = join(ROOT, '.venv/bin/nbwarden');

const NOTICE =
  '<!-- Written by `npm run docs:reference`. Change the declarations, not this page. -->';

const code = text => `\`${text}\``;
const codes = texts => texts.map(code).join(', ');
const page = (...blocks) => `${[NOTICE, ...blocks].join('\n\n')}\n`;

/** Help is plain text: flags become code, and what Markdown would act on is escaped. */
const prose = text =>
  text
    .split(/(`[^`]*`)/)
    .map((part, index) =>
      index % 2
        ? part
        : part.replace(/[*<]/g, '\\$&').replace(/--[a-z][\w-]*/g, code)
    )
    .join('');

/** Not padded, so that a changed flag changes one line. */
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows]
    .map(row => row.map(cell => cell.replaceAll('|', '\\|')).join(' | '))
    .map(line => `| ${line} |`)
    .join('\n');

/** The parts of `--help`: its usage, its description, and each term with its text and heading. */
async function helpOf(...command) {
  const { stdout } = await promisify(execFile)(NBWARDEN, [
    ...command,
    '--help'
  ]);
  const [usage, description, ...groups] = stdout
    .replaceAll(/\n {3,}/g, ' ')
    .trim()
    .split('\n\n');
  const entries = groups.flatMap(group => {
    const [heading, ...lines] = group.split('\n');
    return lines.map(line => {
      const [term, text = ''] = line.trim().split(/ {2,}/);
      return { heading: heading.replace(/( \(.*)?:$/, ''), term, text };
    });
  });
  return {
    usage: usage.replace('Usage: ', ''),
    description: description.replaceAll('\n', ' '),
    entries: entries.filter(({ term }) => !/^(-h,|help )/.test(term))
  };
}

async function flagsPage() {
  const names = (await helpOf()).entries
    .filter(({ heading }) => heading === 'Commands')
    .map(({ term }) => term.split(' ')[0]);
  const commands = await Promise.all(
    names.map(async name => ({ name, ...(await helpOf(name)) }))
  );
  const takersOf = entry =>
    commands
      .filter(({ entries }) => entries.some(e => isDeepStrictEqual(e, entry)))
      .map(({ name }) => name);
  const isUniversal = entry => takersOf(entry).length === commands.length;
  const isShared = entry =>
    takersOf(entry).length > 1 &&
    !['Arguments', 'Options'].includes(entry.heading);
  const shared = commands.flatMap(({ name, entries }) =>
    entries.filter(entry => isShared(entry) && takersOf(entry)[0] === name)
  );
  const headingsOf = entries => [...new Set(entries.map(e => e.heading))];
  const flagTable = (entries, note = () => '') =>
    table(
      ['Flag', 'Meaning'],
      entries.map(entry => [code(entry.term), prose(entry.text) + note(entry)])
    );

  return page(
    '# Commands and flags',
    'A cell is named by its id, or as `@N`, counting all cells from 1. A list is `A,B` or a JSON list of strings, and a repeated flag adds to it. Paths count from the working directory. [The command line](command-line.md) describes what the commands do.',
    'Every command takes `--help`, and:',
    flagTable(commands[0].entries.filter(isUniversal)),
    ...commands.flatMap(({ name, usage, description, entries }) => {
      const links = headingsOf(entries.filter(isShared))
        .map(heading => heading.toLowerCase())
        .map(title => `[${title}](#flags-for-${title.replaceAll(' ', '-')})`);
      return [
        `## ${name}`,
        code(usage),
        prose(description),
        flagTable(entries.filter(e => !isShared(e) && !isUniversal(e))),
        ...(links.length
          ? [`It also takes flags for ${links.join(', ')}.`]
          : [])
      ];
    }),
    ...headingsOf(shared).flatMap(heading => {
      const entries = shared.filter(entry => entry.heading === heading);
      const all = [...new Set(entries.flatMap(takersOf))];
      return [
        `## Flags for ${heading.toLowerCase()}`,
        `Taken by ${codes(all)}.`,
        flagTable(entries, entry =>
          takersOf(entry).length < all.length
            ? ` (only ${codes(takersOf(entry))})`
            : ''
        )
      ];
    })
  );
}

function settingsPage() {
  const schema = JSON.parse(readFileSync(join(ROOT, 'schema/plugin.json')));
  const shown = value =>
    Array.isArray(value) && value.length
      ? codes(value)
      : code(JSON.stringify(value));
  return page(
    '# JupyterLab settings',
    'Open **Settings > Settings Editor > nbwarden**. A change applies without a reload. The command line has [its own defaults](configuration.md).',
    table(
      ['Key', 'Default', 'Meaning'],
      Object.entries(schema.properties).map(([key, setting]) => [
        code(key),
        shown(setting.default),
        prose(setting.description)
      ])
    )
  );
}

async function listTools() {
  const root = mkdtempSync(join(tmpdir(), 'nbwarden-reference-'));
  const client = new Client({ name: 'reference', version: '1' });
  try {
    const args = ['mcp', '--edit', '--root', root];
    await client.connect(new StdioClientTransport({ command: NBWARDEN, args }));
    return (await client.listTools()).tools;
  } finally {
    await client.close();
    rmSync(root, { recursive: true });
  }
}

function typeOf(schema) {
  if (schema.enum) {
    return schema.enum.map(code).join(' or ');
  }
  if (schema.anyOf) {
    return schema.anyOf.map(typeOf).join(' or ');
  }
  return schema.type === 'array' ? 'list' : schema.type;
}

function meaningOf(schema) {
  const usual = schema.default ? ` Default: ${code(schema.default)}.` : '';
  const text = schema.description ?? schema.items?.description ?? '';
  return (prose(text) + usual).trim();
}

async function toolsPage() {
  const tools = await listTools();
  const rowsOf = ({ inputSchema }) =>
    Object.entries(inputSchema.properties).map(([name, schema]) => [
      name,
      typeOf(schema),
      meaningOf(schema)
    ]);
  // An argument is described once at the end, in the way that most tools describe it.
  const all = tools.flatMap(rowsOf).filter(([, , meaning]) => meaning);
  const countOf = row => all.filter(other => `${other}` === `${row}`).length;
  const shared = new Map(
    all
      .filter(row => countOf(row) > 1)
      .sort((a, b) => countOf(a) - countOf(b))
      .map(row => [row[0], row])
  );
  const isOwn = row => row[2] && `${shared.get(row[0])}` !== `${row}`;
  const argumentTable = rows =>
    table(
      ['Argument', 'Type', 'Meaning'],
      rows.map(([name, ...rest]) => [code(name), ...rest])
    );

  return page(
    '# MCP tools',
    'These are the tools of `nbwarden mcp`, in the words that the agent reads. Those that edit cells exist only under `--edit`. Required arguments are in bold, and [shared arguments](#shared-arguments) are described at the end. [The MCP server](mcp-server.md) describes their answers and limits.',
    ...tools.flatMap(tool => {
      const { required = [], properties } = tool.inputSchema;
      const own = rowsOf(tool).filter(isOwn);
      const list = Object.keys(properties).map(name =>
        required.includes(name) ? `**${code(name)}**` : code(name)
      );
      const reads = tool.annotations.readOnlyHint ? ' Read-only.' : '';
      return [
        `## ${tool.name}`,
        prose(tool.description) + reads,
        `Takes ${list.join(', ')}.`,
        ...(own.length ? [argumentTable(own)] : [])
      ];
    }),
    '## Shared arguments',
    argumentTable([...shared.values()].reverse())
  );
}

const folder = process.argv[2] ?? join(ROOT, 'docs/reference');
writeFileSync(join(folder, 'flags.md'), await flagsPage());
writeFileSync(join(folder, 'settings.md'), settingsPage());
writeFileSync(join(folder, 'mcp-tools.md'), await toolsPage());
