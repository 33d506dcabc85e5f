import type { Message, Prefill } from './messages.js'

/** The tool that a fenced block calls. */
export const FENCED_TOOL = 'bash'

const OPENING = /^ {0,3}(`{3,})(?:bash|sh|shell)[ \t]*\r?\n/im

/** The first shell block of a reply. */
export function findBlock(content: string): { command: string; closed: boolean } | undefined {
  const opening = OPENING.exec(content)
  if (!opening) return undefined
  const body = content.slice(opening.index + opening[0].length)
  const closing = new RegExp(`(?:^|\\n) {0,3}${opening[1]}[ \\t\\r]*\\n|${opening[1]}\\s*$`).exec(body)
  return { command: body.slice(0, closing?.index).trim(), closed: closing !== null }
}

export function asBlock(command: string): string {
  const longest = Math.max(2, ...(command.match(/`+/g) ?? []).map((run) => run.length))
  const fence = '`'.repeat(longest + 1)
  return `${fence}bash\n${command}\n${fence}`
}

export function blockPrefill(maxTokens: number): Prefill {
  return { text: '```bash\n', stop: '```', maxTokens }
}

/** The messages for a model that knows no tools: a call is the block in its text, and a result comes from the user. */
export function asPlainChat(messages: readonly Message[]): Message[] {
  const chat: Message[] = []
  for (const message of messages) {
    const previous = chat.at(-1)
    if (message.role === 'assistant') {
      const { toolCalls: _calls, ...spoken } = message
      chat.push(spoken)
    } else if (previous?.role === 'user') {
      // Many chat templates refuse two user messages in a row.
      previous.content += `\n\n${message.content}`
    } else {
      chat.push({ role: 'user', content: message.content })
    }
  }
  return chat
}
