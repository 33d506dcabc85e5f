import fc from 'fast-check'
import { expect, test } from 'vitest'
import { applyChanges, changesBetween } from '../../src/evolve/edit/edit.js'
import { linesOf, spliceAt } from '../../src/evolve/propose/lines.js'
import { makeHarness, textOf } from '../../src/harness/harness.js'

const harnessOf = (files, config = {}) =>
  makeHarness({
    name: 'h',
    config,
    files: new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])),
    sources: new Map(),
  })

const line = fc.constantFrom('a', 'ba', 'a b', '$&', '')

test('an edit of a numbered line changes that line alone, even among its twins', () => {
  const holds = (lines, pick, text) => {
    const whole = ['a', ...lines].join('\n')
    const before = linesOf(whole)
    const index = pick % before.length
    const start = harnessOf({ 'system.md': whole })
    const after = applyChanges(start, { splices: [spliceAt('system.md', whole, String(index + 1), text)] }, start)
    expect(linesOf(textOf(after, 'system.md'))).toEqual(before.with(index, text).filter(Boolean))
  }
  fc.assert(fc.property(fc.array(line), fc.nat(), line, holds), { seed: 1, numRuns: 300 })
})

test('the changes between two harnesses turn the one into the other', () => {
  const text = fc.constantFrom('a\n', 'b\n')
  const files = fc.record({ 'system.md': text, 'rules.md': text }, { requiredKeys: [] })
  const limits = fc.constantFrom({ steps: 1 }, { steps: 2, tokens: 9 }, { tokens: 9 })
  const config = fc.record({ limits, shell: fc.constantFrom('fresh', 'persistent') }, { requiredKeys: [] })
  const harness = fc.tuple(files, config).map((parts) => harnessOf(...parts))
  const holds = (before, after) => {
    expect(applyChanges(before, changesBetween(before, after), before).hash).toBe(after.hash)
  }
  fc.assert(fc.property(harness, harness, holds), { seed: 1, numRuns: 200 })
})
