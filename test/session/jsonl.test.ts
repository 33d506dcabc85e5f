import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { JsonlStore } from '../../src/session/jsonl-store.js'
import { scratch } from '../support/machine.js'

const user = (content) => ({ role: 'user', content })
const said = (content) => ({ type: 'message', data: { from: 'user' }, surface: { messages: [user(content)] } })

function stored(...events) {
  const folder = scratch()
  const store = new JsonlStore(folder)
  const session = store.create({ kind: 'run', title: 'test' })
  for (const event of events) session.append(event)
  session.close()
  const { id } = session.header
  return { store, id, path: join(folder, `${id}.jsonl`) }
}

test('a log is a versioned header, then numbered events', () => {
  const { path } = stored(said('a'), said('b'))
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n')
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { format: 'pawl-session', version: 1 },
    { seq: 1 },
    { seq: 2 },
  ])
})

test('a log cut at any byte keeps its whole events, and the next append is clean', () => {
  const texts = ['première', '日本語\n', 'last']
  const { store, id, path } = stored(...texts.map(said))
  const whole = readFileSync(path)
  const ends = [...whole.keys()].filter((index) => whole[index] === 10)
  for (let length = ends[0]; length <= whole.length; length++) {
    writeFileSync(path, whole.subarray(0, length))
    const session = store.open(id)
    session.append(said('after'))
    session.close()
    const kept = texts.slice(0, ends.filter((end) => end <= length).length - 1)
    expect(store.read(id).events.flatMap(({ surface }) => surface.messages)).toEqual([...kept, 'after'].map(user))
  }
})

test.each([
  ['damage in the middle', (text) => text.replace('"seq":2', '"seq:2'), /\.jsonl:3: this line is damaged/],
  ['a lost line', (text) => text.replace(/.*"seq":2.*\n/, ''), /\.jsonl:3: event 2 should stand here/],
  ['a later format', (text) => text.replace('"version":1', '"version":2'), /version 2.*Upgrade Pawl/],
])('%s is named, and nothing is overwritten', (_name, damage, message) => {
  const { store, id, path } = stored(said('a'), said('b'), said('c'))
  const damaged = `${damage(readFileSync(path, 'utf8'))}{"torn`
  writeFileSync(path, damaged)
  expect(() => store.open(id)).toThrow(message)
  expect(readFileSync(path, 'utf8')).toBe(damaged)
})

test('an id cannot name a file outside the store', () => {
  const { store, id, path } = stored()
  const roundabout = `../${path.split('/').at(-2)}/${id}`
  expect(() => store.read(roundabout)).toThrow('There is no session')
})
