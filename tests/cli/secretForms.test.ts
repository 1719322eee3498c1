import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Secrets } from '../../src/cli/notebook/secrets';
import { PYTHON, Sandbox } from './sandbox';

/** Prints each way to show the secret, beside the same for a mask. */
const SHOW = `import html, json, os, unicodedata
ways = [
    str, repr, ascii, json.dumps,
    lambda s: s.encode(),
    lambda s: bytearray(s.encode()),
    lambda s: repr(ascii(s)),
    lambda s: [str(s.encode())],
    lambda s: json.dumps(str(s.encode())),
    lambda s: json.dumps(s).encode(),
    lambda s: html.escape(str(s.encode())),
    lambda s: s.encode('unicode_escape'),
    lambda s: s.encode('ascii', 'backslashreplace'),
    lambda s: s.encode('ascii', 'xmlcharrefreplace'),
    lambda s: s.encode('ascii', 'replace'),
    lambda s: s.encode('ascii', 'ignore'),
    lambda s: s.encode('utf-16-le'),
    lambda s: s.encode().decode('latin-1'),
    lambda s: s.encode().hex(),
    lambda s: ascii(unicodedata.normalize('NFD', s)),
]
print(json.dumps([str(way(os.environ['NBWARDEN_TEST_SECRET'])) for way in ways]))`;

test.each([
  'pässwörd-Geheim',
  'пароль-Geheim-42',
  'Geheim€😀\u00a0-42',
  'é\\Geheim\'"<42>'
])('%s is hidden in each form that Python gives it', value => {
  process.env.NBWARDEN_TEST_SECRET = value;
  const secrets = new Secrets(['NBWARDEN_TEST_SECRET']);
  const shown: string[] = JSON.parse(
    execFileSync(PYTHON, ['-c', SHOW], { encoding: 'utf8' })
  );
  for (const text of shown) {
    expect(secrets.hide(text).replace(/bytearray|&#x27;/g, ''), text).toMatch(
      /^[b'"\\[(]*\*\*\*['"\\\])]*$/
    );
  }
});

test('no encoded secret is saved or printed', async () => {
  const box = new Sandbox();
  box.env.KEY = 'pässwörd-Geheim';
  box.notebook([
    { source: "key = ''", metadata: { tags: ['parameters'] } },
    "print(key.encode(), key.encode('latin-1'))\nascii(key)",
    'raise ValueError(key.encode())'
  ]);
  const report = await box.exec('--secret=key', '--dest=out.ipynb');
  expect(box.outputs('out.ipynb')[2][0].text).toEqual(["b'***' b'***'\n"]);
  expect(box.read('out.ipynb') + JSON.stringify(report)).not.toMatch(/Geheim/);
});
