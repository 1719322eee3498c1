// Retries a write to a file that other tabs and programs write too.
const MOST_ATTEMPTS = 10;

/** Repeats an attempt that gives false because someone else wrote first. */
export async function untilSaved(
  name: string,
  attempt: () => Promise<boolean>
): Promise<void> {
  for (let count = 0; count < MOST_ATTEMPTS; count++) {
    if (await attempt()) {
      return;
    }
  }
  throw new Error(
    `Nothing was saved, since something else keeps changing ${name}. Try again.`
  );
}
