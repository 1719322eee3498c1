/** The HTTP and WebSocket clients, which share one interface. */
import { wordSet } from '../util/words';
import { type Library, URL } from './library';

const CLIENTS = `{requests,requests.Session(),requests.session(),httpx,httpx2,httpx.Client(),
  httpx.AsyncClient(),httpx2.Client(),httpx2.AsyncClient(),aiohttp.ClientSession()}`;

/** The requests that change nothing on a server. */
export const FETCHES = wordSet('get head options urlopen urlretrieve');

export const http: Library = {
  effects: [
    [
      `${CLIENTS}.{get,post,put,patch,delete,head,options} urllib.request.urlopen
      websockets.connect websocket.create_connection`,
      { effect: 'network', target: URL }
    ],
    [
      `${CLIENTS}.{request,stream} urllib3{,.PoolManager()}.request`,
      { effect: 'network', target: [1, 'url'] }
    ],
    [`${CLIENTS}.send`, { effect: 'network' }],
    [
      'urllib.request.urlretrieve',
      { effect: 'network', target: URL },
      { effect: 'write', target: [1, 'filename'], when: 'given' }
    ]
  ],
  results: {
    handle: 'urllib.request.Request()',
    urljoin: 'urllib.parse.urljoin()'
  },
  dataflow: {
    families: { value: 'urllib.parse', object: 'urllib requests httpx httpx2' },
    standard: 'urllib http',
    feelEnvironment: 'urllib'
  }
};
