/**
 * Which files are protected is noted for the whole process, once the boundary's code has been loaded.
 * Gives a function that forgets all that is protected from now on.
 */
export function noteProtected() {
  const lists = Object.values(globalThis[Symbol.for("toolbound.protected")]).map((list) => [list, [...list]]);
  return () => {
    for (const [list, first] of lists) {
      list.clear();
      for (const each of first) list.add(each);
    }
  };
}
