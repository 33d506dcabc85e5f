import { endsTurn } from '../agent/limits.js'
import { counted } from '../kernel/text.js'
import { CodeError, Isolate, type Lent } from '../sandbox/isolate/isolate.js'

const COMPUTE_MS = 5000
const MAX_PRINTED_CHARACTERS = 1_000_000

export interface Program {
  driver: 'ptc' | 'workflow'
  source: string
  input?: unknown
  lent: Lent
  signal: AbortSignal
}

export interface ProgramOutcome {
  /** What it printed, and then its result. */
  output: string
  /** With the line that it is about. */
  fault?: { kind: CodeError['kind']; text: string }
}

/** Models often put code in a Markdown block, even inside an argument. */
function unfenced(source: string): string {
  return source.replace(/^\s*```\w*(\n.*\n)```\s*$/s, '$1')
}

/** Runs a program that a model wrote. Its own faults are values; an outage or an abort is thrown. */
export async function runProgram({ driver, input, lent, signal, ...program }: Program): Promise<ProgramOutcome> {
  const source = unfenced(program.source)
  const printed: string[] = []
  let characters = 0

  function print(text: unknown): void {
    characters += String(text).length + 1
    if (characters > MAX_PRINTED_CHARACTERS) {
      const most = counted(MAX_PRINTED_CHARACTERS, 'character')
      throw new CodeError('limit', `The code printed or returned over ${most}, which is the limit.`)
    }
    printed.push(String(text))
  }

  let isolate: Isolate | undefined
  try {
    isolate = await Isolate.open({ driver, kind: 'program', source }, COMPUTE_MS)
    const result = await isolate.call('run', input, { lent: { ...lent, print }, signal, isFatal: endsTurn })
    if (result !== undefined) print(result || '(an empty string)')
    return { output: printed.join('\n') }
  } catch (error) {
    if (!(error instanceof CodeError)) throw error
    return { output: printed.join('\n'), fault: { kind: error.kind, text: error.explained(source) } }
  } finally {
    isolate?.close()
  }
}
