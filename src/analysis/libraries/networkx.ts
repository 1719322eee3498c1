/** NetworkX. */
import { type Library, WRITES_SECOND } from './library';

export const networkx: Library = {
  effects: [
    ['networkx.write_{gml,graphml,gexf,edgelist,adjlist}', WRITES_SECOND]
  ],
  dataflow: {
    families: { object: 'networkx' },
    samplers: 'networkx',
    notSetters: 'set_node_attributes set_edge_attributes'
  }
};
