/** What a stage gives: most calls need to wait for nothing, and a promise costs more than most checks do. */
export type Eventually<T> = T | Promise<T>;

/** `next(value)`, now if the value is here and later if it is not. */
export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** `work()`, or what `recover` makes of its failure, be that now or later. */
export function orElse<T>(work: () => Eventually<T>, recover: (error: unknown) => T): Eventually<T> {
  try {
    const value = work();
    return value instanceof Promise ? value.catch(recover) : value;
  } catch (error) {
    return recover(error);
  }
}
