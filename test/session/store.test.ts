import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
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

test('an event of a plugin that is gone opens whole, with its change to the messages', () => {
  const summary = { type: 'acme/summary', data: { n: 2 }, surface: { messages: [user('ab')], replace: [0, 2] } }
  const { store, id } = stored(said('a'), said('b'), said('c'), summary)
  const session = store.open(id)
  expect(session.events.at(-1)).toMatchObject(summary)
  expect(session.messages).toEqual([user('ab'), user('c')])
  session.close()
})

test('any appends and replacements give the same messages live and reopened; a bad range is refused', () => {
  const change = fc.record({ texts: fc.array(fc.string({ unit: 'binary' })), from: fc.nat(6), length: fc.nat(3) })
  const { store } = stored()
  const holds = (changes) => {
    const session = store.create({ kind: 'run', title: 'test' })
    let expected = []
    for (const { texts, from, length } of changes) {
      const messages = texts.map(user)
      const append = () => session.append({ ...said(''), surface: { messages, replace: [from, from + length] } })
      if (from + length > expected.length) expect(append).toThrow('Cannot replace')
      else {
        append()
        expected = expected.toSpliced(from, length, ...messages)
      }
    }
    session.close()
    const reopened = store.open(session.header.id)
    reopened.close()
    expect([session.messages, reopened.messages]).toEqual([expected, expected])
  }
  fc.assert(fc.property(fc.array(change, { maxLength: 20 }), holds), { seed: 1, numRuns: 60 })
})

test('an id cannot name a file outside the store', () => {
  const { store, id, path } = stored()
  const roundabout = `../${path.split('/').at(-2)}/${id}`
  expect(() => store.read(roundabout)).toThrow('There is no session')
})
