// The clock for limits. On Windows and macOS, the runtime's own goes on while a laptop sleeps.
import { systemClock, type Clock } from '../../core/util/clock';

const BEAT_SECONDS = 1;
/** No work of ours holds a beat up for this long. */
const ASLEEP_SECONDS = 10;

/** Takes a long gap between two beats for sleep, and leaves it out of every wait. */
export function wakefulClock(base: Clock): Clock {
  let slept = 0;
  let lastBeat = base.now();
  const awake = (): number => {
    const now = base.now();
    if (now - lastBeat > ASLEEP_SECONDS) {
      slept += now - lastBeat - BEAT_SECONDS;
    }
    lastBeat = now;
    return now - slept;
  };
  setInterval(awake, BEAT_SECONDS * 1000).unref();
  return {
    now: base.now,
    awake,
    after(seconds, callback) {
      const due = awake() + seconds;
      const wait = (left: number): (() => void) => {
        const sleptBefore = slept;
        return base.after(left, () => {
          const rest = due - awake();
          if (slept > sleptBefore && rest > 0) {
            cancel = wait(rest);
          } else {
            callback();
          }
        });
      };
      let cancel = wait(seconds);
      return () => cancel();
    }
  };
}

export const limitClock: Clock =
  process.platform === 'linux' ? systemClock : wakefulClock(systemClock);
