import { readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { describe, expect, it } from 'vitest'
import { parse } from 'yaml'

const suite = parse(readFileSync(new URL('../../suites/file-ops.yaml', import.meta.url), 'utf8'))
const { tasks } = suite
const splits = ['held-in', 'held-out', 'test']
const testOnlyKinds = ['change-case', 'line-by-number', 'swap', 'deduplicate']
const kinds = [...new Set(tasks.map((task) => task.kind))]

const countsBySplit = (kind) =>
  splits.map((split) => tasks.filter((task) => task.kind === kind && task.split === split).length)

const paths = (task) => Object.keys({ ...task.files, ...task.expect.files })

// Lower case, because some file systems ignore it.
const fileNames = (task) => paths(task).map((path) => basename(path).toLowerCase())

// A line of punctuation alone, such as a JSON brace, is syntax and not a value.
const contentLines = (task) =>
  [...Object.values(task.files), ...Object.values(task.expect.files)]
    .flatMap((text) => text.split('\n'))
    .map((line) => line.trim())
    .filter((line) => /\w/.test(line))

/** Values and file names all become one word, so that a template filled in differently is still caught. */
function promptWords(task) {
  const names = new Set(paths(task).flatMap((path) => [path, ...path.split('/')]))
  return task.prompt
    .replace(/`[^`]*`|"[^"]*"/g, '_')
    .match(/\.?[\w']+(?:[./-]\w+)*/g)
    .map((word) => (names.has(word) || /^\d+$/.test(word) ? '_' : word.toLowerCase()))
}

function fiveWordRuns(task) {
  const words = promptWords(task)
  return words.slice(4).map((_, start) => words.slice(start, start + 5).join(' '))
}

function sharedBetweenSplits(itemsOf) {
  const uses = tasks.flatMap((task) => itemsOf(task).map((item) => ({ item, task })))
  const firstUser = new Map(uses.toReversed().map(({ item, task }) => [item, task]))
  return uses
    .filter(({ item, task }) => firstUser.get(item).split !== task.split)
    .map(({ item, task }) => `${item} (${firstUser.get(item).id}, ${task.id})`)
}

describe('the file-ops suite', () => {
  it('has 156 tasks of 28 kinds, for the virtual sandbox', () => {
    expect(suite).toMatchObject({ version: 1, name: 'file-ops', sandbox: 'virtual' })
    expect(tasks).toHaveLength(156)
    expect(kinds).toHaveLength(28)
  })

  it('has two tasks of every common kind in each split', () => {
    for (const kind of kinds.filter((kind) => !testOnlyKinds.includes(kind))) {
      expect(countsBySplit(kind), kind).toEqual([2, 2, 2])
    }
  })

  it('keeps four kinds for the test split alone', () => {
    for (const kind of testOnlyKinds) expect(countsBySplit(kind), kind).toEqual([0, 0, 3])
  })

  it('gives each task its own id, made of its kind and a number', () => {
    expect(new Set(tasks.map((task) => task.id)).size).toBe(tasks.length)
    for (const task of tasks) expect(task.id).toMatch(new RegExp(`^${task.kind}-\\d+$`))
  })

  it('checks nothing but files, so that any harness can attempt it', () => {
    const checks = new Set(tasks.flatMap((task) => Object.keys(task.expect)))
    expect(checks).toEqual(new Set(['files', 'absent']))
  })

  it('says what must become of every starting file', () => {
    for (const task of tasks) {
      const checked = [...Object.keys(task.expect.files), ...(task.expect.absent ?? [])]
      expect(checked, task.id).toEqual(expect.arrayContaining(Object.keys(task.files)))
    }
  })

  it('has a short prompt and a one-line solution for each task', () => {
    for (const task of tasks) {
      expect(task.prompt.split(' ').length, task.id).toBeLessThanOrEqual(30)
      expect(task.solution, task.id).toMatch(/^.{1,80}$/)
    }
  })

  it('shares no file name between splits', () => {
    expect(sharedBetweenSplits(fileNames)).toEqual([])
  })

  it('shares no line of content between splits', () => {
    expect(sharedBetweenSplits(contentLines)).toEqual([])
  })

  it('shares no run of five words of a prompt between splits', () => {
    expect(sharedBetweenSplits(fiveWordRuns)).toEqual([])
  })
})
