import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // The default keeps a core free, which halves the speed on two. Tests mostly wait for the CLI.
    maxWorkers: availableParallelism(),
  },
})
