/** Faiss. */
import { type Library, WRITES_SECOND } from './library';

export const faiss: Library = {
  effects: [
    ['faiss.write_index{,_binary}', { ...WRITES_SECOND, enforceable: false }]
  ]
};
