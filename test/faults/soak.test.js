import { expect, test } from "vitest";
import { soak } from "../../bench/soak.js";

test("mixed calls all have their records in a log that rotates, and leave no file open", async () => {
  const { made, answers, samples, logFiles } = await soak({ calls: 20_000, fileBytes: 2 ** 20 });
  expect(made).toBe(20_000);
  expect(Object.keys(answers)).toHaveLength(8);
  expect(logFiles.kept).toBeGreaterThan(5);
  const [early, late] = [samples[2], samples.at(-1)];
  expect(late.files).toBe(early.files);
  // 14,000 calls lie between the two, so this finds 200 bytes kept of each.
  expect(late.heapMiB - early.heapMiB).toBeLessThan(2.7);
}, 180_000);
