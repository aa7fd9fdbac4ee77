export const LARGE = "export_orders";

let text;

/** 10 MB in lines of 100 bytes. */
export function largeText() {
  text ??= Array.from({ length: 100_000 }, (_, row) => `${`order ${row} was paid`.padEnd(99, " and shipped")}\n`).join(
    "",
  );
  return text;
}
