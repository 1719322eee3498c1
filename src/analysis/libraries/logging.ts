/** The module `logging`. */
import { wordSet } from '../util/words';
import { type Library, WRITES_FIRST } from './library';

/** The methods of a logger that send a message. */
export const LOGS = wordSet(
  'debug info warning warn error exception critical fatal log'
);
/** Any other call into `logging` changes a setting. */
export const LOOKS_AT_LOGGERS = /^(?:[A-Z]|get|is|has)/;

export const logging: Library = {
  effects: [
    [
      'logging.FileHandler logging.handlers.{RotatingFileHandler,TimedRotatingFileHandler}',
      WRITES_FIRST
    ],
    [
      'logging.basicConfig',
      { effect: 'write', target: [null, 'filename'], when: 'given' }
    ]
  ],
  dataflow: {
    families: { object: 'logging' },
    behaviours: { state: 'logging.getLogger' },
    standard: 'logging',
    feelEnvironment: 'logging',
    feltEverywhere: 'logging'
  }
};
