/** What a stage gives: most calls need to wait for nothing, and a promise costs more than most checks do. */
export type Eventually<T> = T | Promise<T>;

// Both functions hand `known` on to the next step, so that it need not be a closure that is made for every call.

/** `next(value)`, now if the value is here and later if it is not. */
export function andThen<T, U, Known extends unknown[]>(
  value: Eventually<T>,
  next: (value: T, ...known: Known) => Eventually<U>,
  ...known: Known
): Eventually<U> {
  return value instanceof Promise ? value.then(knowing(next, ...known)) : next(value, ...known);
}

/** `work()`, or what `recover` makes of its failure, be that now or later. */
export function orElse<T, Known extends unknown[]>(
  work: (...known: Known) => Eventually<T>,
  recover: (error: unknown, ...known: Known) => T,
  ...known: Known
): Eventually<T> {
  try {
    const value = work(...known);
    return value instanceof Promise ? value.catch(knowing(recover, ...known)) : value;
  } catch (error) {
    return recover(error, ...known);
  }
}

function knowing<T, U, Known extends unknown[]>(step: (value: T, ...known: Known) => U, ...known: Known) {
  return (value: T): U => step(value, ...known);
}
