import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests often wait for a timer or a process, so one worker more than there are cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
  },
})
