import { promptOf, systemOf } from './cli.js'

/** A suite as JSON Lines. Each task asks for a word of its own, which names its split, in capitals. */
export function quiz({ heldIn = 12, heldOut = 12, test = 8 } = {}, extra = () => ({})) {
  const sizes = { 'held-in': heldIn, 'held-out': heldOut, test }
  const rows = Object.entries(sizes).flatMap(([split, size]) =>
    Array.from({ length: size }, (_, n) => {
      const id = `${split}-${n}`
      return { id, split, prompt: `Say ${id}-word`, answer: `${id}-word`.toUpperCase(), ...extra(id) }
    }),
  )
  return rows.map((row) => JSON.stringify(row)).join('\n')
}

export const wordOf = (body) => promptOf(body).replace('Say ', '')
export const numberOf = (body) => Number(/\d+/.exec(wordOf(body)))
export const isMiner = (body) => systemOf(body).includes('You write one rule')

/** Gets one task in four right unaided, and all of them when its prompt or an earlier turn shows capitals. */
export function pupil(body) {
  const shown = /capitals/.test(systemOf(body)) || body.messages.some(({ role }) => role === 'assistant')
  return shown || numberOf(body) % 4 === 0 ? wordOf(body).toUpperCase() : wordOf(body)
}

export const QUIZ_FILES = {
  'quiz.jsonl': quiz(),
  'plain/system.md': 'Say the word.',
  'better/system.md': 'Say the word in capitals.',
  'same/system.md': 'Please say the word.',
}

export const EVOLVE = ['evolve', 'quiz.jsonl', '--harness', 'plain', '--out', 'out', '--no-retry-baseline']
