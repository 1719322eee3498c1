/** A module's source, made too long for analysis to read, so that only the guard sees what it does. */
export const unread = (source: string) => `${source}\n${'#'.repeat(200_000)}\n`;
