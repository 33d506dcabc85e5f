// Messages as Anthropic's API, OpenAI's two and pi spell them. They differ in little but their names.
import { z } from 'zod'
import { jsonIn } from '../../models/remote/json.js'
import type { ToolCall } from '../../session/messages.js'
import type { Transcript } from './transcript.js'

/** A field that another program wrote. One that is absent or of another type counts as empty. */
export const text: z.ZodType<string> = z.string().catch('')
export const flag: z.ZodType<boolean> = z.boolean().catch(false)
export const count: z.ZodType<number> = z.number().nonnegative().catch(0)

const fields = z.record(z.string(), z.unknown())
const input = z.preprocess((value) => (typeof value === 'string' ? jsonIn(value) : value), fields.catch({}))

/** Content is a string, or a list of parts. */
function partsOf<Part extends z.ZodType>(part: Part): z.ZodType<z.output<Part>[]> {
  const asList = (value: unknown): unknown => (typeof value === 'string' ? [{ type: 'text', text: value }] : value)
  return z.preprocess(asList, z.array(part)).catch([])
}

export const plainText: z.ZodType<string> = partsOf(z.object({ text })).transform((parts) =>
  parts.map((part) => part.text).join(''),
)

const partSchema = z.object({
  ...{ type: text, text, thinking: text, id: text, name: text, input, arguments: input },
  ...{ tool_use_id: text, content: plainText, is_error: flag },
})

const messageSchema = z.object({
  ...{ type: text, role: text, content: partsOf(partSchema) },
  tool_calls: z.array(z.object({ id: text, function: z.object({ name: text, arguments: input }) })).catch([]),
  ...{ tool_call_id: text, toolCallId: text, isError: flag },
  ...{ call_id: text, name: text, arguments: input, output: plainText },
})

/** Claude Code's tools that Pawl has too. Under Pawl's names, the miner can tell looking from changing. */
const SHARED_TOOLS = ['Bash', 'Read', 'Write', 'Edit', 'Glob', 'Grep']

function callOf(id: string, name: string, given: ToolCall['arguments']): ToolCall {
  if (name === 'Skill') return { id, name: 'skill', arguments: { name: given.skill } }
  return { id, name: SHARED_TOOLS.includes(name) ? name.toLowerCase() : name, arguments: given }
}

/** `id` joins the pieces of a reply that comes a part at a time. */
export function noteMessage(transcript: Transcript, given: unknown, id?: string): void {
  const message = messageSchema.safeParse(given).data
  if (!message) return
  const { type, role, content } = message
  const said = content.map((part) => part.text).join('')
  if (type === 'function_call') transcript.call(callOf(message.call_id, message.name, message.arguments))
  if (type === 'function_call_output') transcript.result(message.call_id, message.output)
  if (role === 'tool' || role === 'toolResult') {
    transcript.result(message.tool_call_id || message.toolCallId, said, message.isError)
  }
  if (role === 'user') {
    for (const part of content) if (part.tool_use_id) transcript.result(part.tool_use_id, part.content, part.is_error)
    if (said) transcript.tell(said)
  }
  if (role !== 'assistant') return
  transcript.begin(id)
  transcript.say(said)
  for (const part of content) {
    if (part.thinking) transcript.think(part.thinking)
    if (part.type === 'tool_use') transcript.call(callOf(part.id, part.name, part.input))
    if (part.type === 'toolCall') transcript.call(callOf(part.id, part.name, part.arguments))
  }
  for (const call of message.tool_calls) transcript.call(callOf(call.id, call.function.name, call.function.arguments))
}
