const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const DAY = { month: "short", day: "numeric" } as const;

export const figure = (number: number): string => number.toLocaleString("en");
export const count = (number: number, noun: string): string => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share: number): string => `${Math.floor(share * 100)}%`;
export const duration = (ms: number): string =>
  ms < 1000 ? `${Number(ms.toPrecision(ms < 100 ? 2 : 3))} ms` : `${(ms / 1000).toFixed(1)} s`;

/** In the browser's time zone, with the day unless it is today. */
export function moment(time: string | number, seconds = true): string {
  const [date, today] = [new Date(time), new Date()];
  return date.toLocaleString("en", {
    ...(date.getFullYear() !== today.getFullYear() && { year: "numeric" }),
    ...(date.toDateString() !== today.toDateString() && DAY),
    ...CLOCK,
    ...(seconds && { second: "2-digit" }),
  });
}

export function span(ms: number): string {
  const minutes = ms / 60_000;
  if (minutes < 60) return count(minutes, "minute");
  return minutes < 1440 ? count(minutes / 60, "hour") : count(minutes / 1440, "day");
}
