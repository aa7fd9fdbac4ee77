/** The process's standard output, for the protocol alone. */
export interface Stdout {
  /** False when the reader is behind. */
  write(text: string, written?: () => void): boolean;
  release(): void;
}

/** Sends whatever else is written to stdout, by `console` too, to stderr until `release`. */
export function claimStdout(): Stdout {
  const { stdout, stderr } = process;
  const { write } = stdout;
  stdout.write = (...args: unknown[]) => {
    Reflect.apply(stderr.write, stderr, args);
    // A stream piped to stdout would otherwise wait for a `drain` that only stderr gets.
    return true;
  };
  return {
    write: (text, written) => write.call(stdout, text, "utf8", written),
    release() {
      stdout.write = write;
    },
  };
}
