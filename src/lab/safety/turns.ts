export type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** Makes a queue in which each piece of work starts when the one before has ended. */
export function takingTurns(): InTurn {
  let last: Promise<unknown> = Promise.resolve();
  return work => {
    const done = last.then(work);
    last = done.catch(() => undefined);
    return done;
  };
}
