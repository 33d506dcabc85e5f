import type { ScriptNode, SimpleCommandNode, StatementNode } from 'just-bash'
import { DECODING_READ } from './commands.js'
import { justBash } from './library.js'

type Redirection = SimpleCommandNode['redirections'][number]

/** The parts of any node of the syntax tree that are changed here. */
interface Node {
  type?: string
  name?: SimpleCommandNode['name']
  body?: StatementNode[]
  redirections?: Redirection[]
}

const OPEN_ENDED_LOOPS = ['While', 'Until', 'CStyleFor']
const WRITES = ['>', '>>', '>|', '&>', '&>>']

function statements(script: string): StatementNode[] {
  return justBash().parse(script).statements
}

function nodesOf(tree: unknown): Node[] {
  return typeof tree === 'object' && tree !== null ? [tree, ...Object.values(tree).flatMap(nodesOf)] : []
}

/**
 * A file that cannot be opened for `>` ends just-bash's whole script, but on a spare descriptor it fails one command,
 * as in bash. So it is tried there first, unless spelling its name twice would run something twice.
 */
function withTrialOpen(redirection: Redirection): Redirection[] {
  const runsCode = nodesOf(redirection.target).some(({ type = '' }) => /Substitution|Arithmetic/.test(type))
  if (!WRITES.includes(redirection.operator) || runsCode) return [redirection]
  const open: Redirection = { type: 'Redirection', fd: 97, operator: '>>', target: redirection.target }
  const close: Redirection = {
    ...open,
    operator: '>&',
    target: { type: 'Word', parts: [{ type: 'Literal', value: '-' }] },
  }
  return [open, close, redirection]
}

/** Brings a script closer to bash. The outermost script of a command also saves the shell's state when it ends. */
export function rewrite(script: ScriptNode, outermost: boolean): ScriptNode {
  for (const node of nodesOf(script)) {
    // The interpreter never yields by itself, so a loop would never hear that it was stopped.
    if (node.body && OPEN_ENDED_LOOPS.includes(node.type ?? '')) node.body = [...statements('__pause'), ...node.body]
    const [word, ...more] = node.name?.parts ?? []
    if (word?.type === 'Literal' && word.value === 'read' && more.length === 0) word.value = '__read'
    node.redirections &&= node.redirections.flatMap(withTrialOpen)
  }
  const ending = outermost ? statements('__save $?') : []
  return { ...script, statements: [...statements(DECODING_READ), ...script.statements, ...ending] }
}
