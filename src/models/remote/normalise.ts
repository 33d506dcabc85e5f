import { z } from 'zod'
import { jsonIn } from './json.js'

const text = z.string().nullish()
const CallDelta = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
})
type CallDelta = z.infer<typeof CallDelta>

const ChunkWithCalls = z.looseObject({
  choices: z.tuple([z.looseObject({ delta: z.looseObject({ tool_calls: z.array(CallDelta) }) })]),
})

interface Call {
  /** As the server numbered it. */
  index: CallDelta['index']
  id: string
  name: string
  arguments: string
}

/**
 * Rewrites a chat-completions stream so that each tool call has an index of its own, and its id and name come once.
 * Where servers omit or reuse the index, the SDK alone would merge two calls or drop arguments. Other lines pass as is.
 */
export async function* normaliseCalls(body: AsyncIterable<string>): AsyncGenerator<Uint8Array> {
  const calls: Call[] = []
  let unfinished = ''
  for await (const piece of body) {
    const lines = piece.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ''
    yield Buffer.from(lines.map((line) => `${normaliseLine(line, calls)}\n`).join(''))
  }
  // Some servers close without the blank line that ends their last event.
  yield Buffer.from(`${normaliseLine(unfinished, calls)}\n\n`)
}

function normaliseLine(line: string, calls: Call[]): string {
  if (!line.startsWith('data:') || !line.includes('"tool_calls"')) return line
  const { data: chunk } = ChunkWithCalls.safeParse(jsonIn(line.slice('data:'.length)))
  if (!chunk) return line
  const [{ delta }] = chunk.choices
  delta.tool_calls = delta.tool_calls.map((piece) => addToCalls(piece, calls))
  return `data: ${JSON.stringify(chunk)}`
}

/** Records the delta, and returns it as a well-behaved server would have sent it. */
function addToCalls(delta: CallDelta, calls: Call[]): CallDelta {
  let call = continuedBy(delta, calls)
  if (!call) {
    call = { index: delta.index, id: '', name: '', arguments: '' }
    calls.push(call)
  }
  const id = call.id ? undefined : delta.id || undefined
  const name = call.name ? undefined : delta.function?.name || undefined
  const added = delta.function?.arguments ?? ''
  call.id += id ?? ''
  call.name += name ?? ''
  call.arguments += added
  return { index: calls.indexOf(call), id, function: { name, arguments: added } }
}

function continuedBy({ index, id, function: part }: CallDelta, calls: Call[]): Call | undefined {
  const candidates = calls.filter((call) => (index ?? call.index) === call.index)
  const call = candidates.findLast((known) => id && known.id === id) ?? candidates.at(-1)
  if (!call?.name || !part?.name) return call
  // A second name is either a repeat or the start of the next call.
  const hasOtherId = id && call.id && id !== call.id
  const opensOtherArguments = part.arguments?.trimStart().startsWith('{') && jsonIn(call.arguments) !== undefined
  return hasOtherId || opensOtherArguments ? undefined : call
}
