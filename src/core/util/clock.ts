/** Time, in seconds. The engine gets it from outside so that tests can fake it. */
export interface Clock {
  now(): number;
  /** As `now`, without the time that the machine has slept, where those differ. */
  awake?(): number;
  /** Calls back once, later. Returns the function that cancels the call. */
  after(seconds: number, callback: () => void): () => void;
}

// A longer delay overflows setTimeout, which then fires at once.
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now() / 1000,
  after(seconds, callback) {
    const timer = setTimeout(
      callback,
      Math.min(seconds * 1000, LONGEST_DELAY_MS)
    );
    return () => clearTimeout(timer);
  }
};
