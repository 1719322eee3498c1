/** The module `logging`. */
import { type Library, WRITES_FIRST } from './library';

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
  ]
};
