import { BaseSequencer } from "vitest/node";

const PILES = 5;

/**
 * Vitest starts with the slowest files. Those are the ones that wait, so every worker would wait at once.
 * Dealt into piles, they are spread over the run.
 */
export class Spreading extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    const pileOf = (file) => (file.project.config.isolate ? -1 : sorted.indexOf(file) % PILES);
    return sorted.toSorted((one, other) => pileOf(one) - pileOf(other));
  }
}
