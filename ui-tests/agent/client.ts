// A real `nbwarden mcp --edit` process beside the test server, and its client.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { join } from 'node:path';
import { test as base, type Lab } from '../support';
import { PYTHON, type Server } from '../support/server';

/** Calls a tool on the present test's notebook, and gives the answer as text. */
export type Agent = (tool: string, input?: object) => Promise<string>;

export const runtimeOf = (server: Server) => join(server.root, '../runtime');

async function connect(server: Server): Promise<Client> {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: PYTHON,
      args: ['-m', 'nbwarden', 'mcp', '--edit'],
      cwd: server.root,
      env: {
        ...(process.env as Record<string, string>),
        JUPYTER_RUNTIME_DIR: runtimeOf(server),
        JUPYTER_DATA_DIR: join(server.root, '../data'),
        IPYTHONDIR: join(server.root, '../ipython'),
        TMPDIR: join(server.root, '../tmp')
      }
    })
  );
  return client;
}

function agentOf(client: Client, lab: Lab): Agent {
  return async (name, input = {}) => {
    const { content } = await client.callTool({
      name,
      arguments: { path: lab.file('test.ipynb'), ...input }
    });
    return (content as { text: string }[])[0].text;
  };
}

export const test = base.extend<{ agent: Agent }>({
  agent: async ({ lab }, use) => {
    const client = await connect(lab.server);
    await use(agentOf(client, lab));
    await client.close();
  }
});
