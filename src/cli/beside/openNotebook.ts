// Reaches a notebook that is open in JupyterLab, through that page's server.
import { unpackGrants, type SentGrants } from '../../core/agent/grants';
import type {
  ChangeReply,
  PageReply,
  PageRequest
} from '../../core/agent/requests';
import { InputError } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import type { OpenNotebook } from '../kept/document';
import { localServers } from '../kernels/liveKernels';
import { ServerApi } from '../kernels/serverApi';

const ROUTE = 'nbwarden/agent';
/** Both are longer than the server waits for a page. */
const FIND_SECONDS = 10;
const REQUEST_SECONDS = 30;

interface Page {
  readonly api: ServerApi;
  readonly id: string;
  readonly unsaved: boolean;
}

/** None too if the server is gone, or lacks the extension. */
async function pageOn(api: ServerApi, file: string): Promise<Page[]> {
  const route = `${ROUTE}?${new URLSearchParams({ file })}`;
  const { page, unsaved } = asObject(
    await api.call('GET', route, { seconds: FIND_SECONDS }).catch(() => null)
  );
  return typeof page === 'string'
    ? [{ api, id: page, unsaved: unsaved === true }]
    : [];
}

function notebookIn({ api, id }: Page, file: string): OpenNotebook {
  const route = `${ROUTE}?${new URLSearchParams({ file, page: id })}`;
  const ask = async <T>(body: PageRequest): Promise<T> => {
    const options = { body, seconds: REQUEST_SECONDS };
    const reply = (await api.call('POST', route, options)) as PageReply;
    if ('refusal' in reply) {
      throw new InputError(reply.refusal);
    }
    return reply.value as T;
  };
  const change = async (body: PageRequest): Promise<boolean> =>
    (await ask<ChangeReply | undefined>(body))?.isSaved === true;
  return {
    read: () => ask({ kind: 'read' }),
    apply: edit => change({ kind: 'apply', edit }),
    show: results => change({ kind: 'show', results }),
    post: blocked => ask({ kind: 'post', blocked }),
    granted: () => ask<SentGrants>({ kind: 'granted' }).then(unpackGrants)
  };
}

/** Asks the servers on this machine, and the named one. Null if no page has the notebook at this absolute path open. */
export async function findOpenNotebook(
  file: string,
  server?: string
): Promise<OpenNotebook | null> {
  const apis = [
    ...localServers().map(({ api }) => api),
    ...(server ? [new ServerApi(server)] : [])
  ];
  const pages = (await Promise.all(apis.map(api => pageOn(api, file)))).flat();
  const page = pages.find(({ unsaved }) => unsaved) ?? pages[0];
  return page ? notebookIn(page, file) : null;
}
