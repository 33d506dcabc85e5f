import { basename } from 'node:path'
import { PawlError } from '../../../kernel/errors.js'
import { splitWords } from '../words.js'
import type { Agent } from './agent.js'
import { claude } from './claude.js'
import { codex } from './codex.js'
import { checkSlots, command, slotsIn } from './command.js'
import { pi } from './pi.js'

const KNOWN = [claude, codex, pi]

/** What `--agent` names. */
export interface Choice {
  agent: Agent
  /** What to call it. */
  name: string
  program: string
  words: string[]
}

/** A known agent may come with flags of its own. With a slot such as `{prompt}`, it is a command like any other. */
export function chooseAgent(line: string): Choice {
  const [program, ...words] = splitWords(line)
  if (!program) throw new PawlError('input', '--agent is empty. Give claude, codex, pi or a command line.')
  if (/^\w+=/.test(program)) {
    throw new PawlError('input', 'The command of --agent starts with a variable. Pass that with --agent-env NAME.')
  }
  checkSlots(words)
  const known = KNOWN.find(({ name }) => name === basename(program).toLowerCase())
  if (!known || slotsIn(words).length > 0) return { agent: command, name: basename(program), program, words }
  return { agent: known, name: known.name, program: program.includes('/') ? program : known.name, words }
}
