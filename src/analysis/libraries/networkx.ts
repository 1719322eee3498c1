/** NetworkX. */
import { type Library, WRITES_SECOND } from './library';

export const networkx: Library = {
  effects: [
    ['networkx.write_{gml,graphml,gexf,edgelist,adjlist}', WRITES_SECOND]
  ]
};
