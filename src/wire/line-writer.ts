const BATCH_CHARACTERS = 1 << 20;

/** Joins the lines of one turn of the event loop into one write: the system call costs more than the message. */
export class LineWriter {
  readonly #write: (text: string) => void;
  #batch = "";

  constructor(write: (text: string) => void) {
    this.#write = write;
  }

  send(line: string): void {
    if (this.#batch === "") process.nextTick(this.flush);
    this.#batch += `${line}\n`;
    if (this.#batch.length > BATCH_CHARACTERS) this.flush();
  }

  readonly flush = (): void => {
    const batch = this.#batch;
    this.#batch = "";
    if (batch !== "") this.#write(batch);
  };
}
