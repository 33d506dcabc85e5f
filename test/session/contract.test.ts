import { join } from 'node:path'
import fc from 'fast-check'
import Database from 'libsql'
import { describe, expect, onTestFinished, test } from 'vitest'
import { JsonlStore } from '../../src/session/jsonl-store.js'
import { SqliteStore } from '../../src/session/sqlite-store.js'
import { scratch } from '../support/machine.js'

const user = (content) => ({ role: 'user', content })
const said = (content) => ({ type: 'message', data: { from: 'user' }, surface: { messages: [user(content)] } })

function sqliteIn(folder) {
  const store = new SqliteStore(join(folder, 'sessions.db'))
  onTestFinished(() => store.close())
  return store
}

function add(store, ...events) {
  const session = store.create({ kind: 'run', title: 'test' })
  for (const event of events) session.append(event)
  session.close()
  return session.header.id
}

describe.each([
  ['JSON Lines', (folder) => new JsonlStore(folder)],
  ['SQLite', sqliteIn],
])('the %s store', (_name, storeIn) => {
  function stored(...events) {
    const folder = scratch()
    return { id: add(storeIn(folder), ...events), store: storeIn(folder), folder }
  }

  test('lists nothing at first, then the newest first', async () => {
    const store = storeIn(scratch())
    expect(store.list()).toEqual([])
    expect(() => store.open('absent')).toThrow('There is no session')
    const first = add(store)
    await new Promise((resolve) => setTimeout(resolve, 3))
    const second = add(store, said('a'))
    expect(store.list()).toMatchObject([{ id: second, version: 1 }, { id: first }])
  })

  test('has one writer at a time, whose events others can read at once', () => {
    const { store, id, folder } = stored(said('a'))
    const session = store.open(id)
    session.append(said('nul \0 and half a pair \ud800'))
    expect(storeIn(folder).read(id).events).toEqual(session.events)
    expect(() => storeIn(folder).open(id)).toThrow('is in use by process')
    session.close()
    expect(() => session.append(said('late'))).toThrow('is closed')
    storeIn(folder).open(id).close()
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
})

test.each([
  ['a damaged row', "UPDATE records SET json = '{' WHERE seq = 1", /:2: this row is damaged/],
  ['a lost row', 'DELETE FROM records WHERE seq = 1', /event 1 should stand here/],
  ['a later database', 'PRAGMA user_version = 2', /version 2.*Upgrade Pawl/],
])('in SQLite, %s is named', (_name, damage, message) => {
  const folder = scratch()
  const id = add(sqliteIn(folder), said('a'), said('b'))
  new Database(join(folder, 'sessions.db')).exec(damage)
  expect(() => sqliteIn(folder).open(id)).toThrow(message)
})
