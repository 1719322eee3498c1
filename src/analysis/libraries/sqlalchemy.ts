/** SQLAlchemy. */
import { type Library, URL } from './library';

export const sqlalchemy: Library = {
  effects: [
    [
      'sqlalchemy.create_engine',
      { effect: 'network', target: URL, when: 'url' }
    ],
    [
      'sqlalchemy.create_engine().{connect,begin}',
      { effect: 'network', target: 'self', when: 'url' }
    ]
  ],
  results: { handle: 'sqlalchemy.create_engine()', text: 'sqlalchemy.text()' }
};
