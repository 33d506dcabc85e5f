import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { hasBubblewrap, needs } from '../support/machine.js'

test('sessions survive kills and a full disk, on both stores', { timeout: 300_000 }, (context) => {
  needs(context, 'bubblewrap', hasBubblewrap)
  const { status, stdout, stderr } = spawnSync('npx', ['tsx', 'bench/stress.ts', '8'], { encoding: 'utf8' })
  expect(status, stderr).toBe(0)
  expect(stdout.match(/^\| (kill|full disk) \|/gm)).toHaveLength(4)
})
