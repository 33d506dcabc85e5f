// Pawl's events and endings, in the terms of the Agent Client Protocol.
import { resolve } from 'node:path'
import type { ContentBlock, McpServer, SessionUpdate, StopReason, ToolKind } from '@agentclientprotocol/sdk'
import { callLine, changeOf } from '../../report/session.js'
import type { SessionEvent, Status } from '../../session/events.js'
import type { ToolCall } from '../../session/messages.js'

const KINDS = new Map<string, ToolKind>(
  Object.entries({
    ...({ bash: 'execute', job: 'execute', fetch: 'fetch', glob: 'search', grep: 'search' } as const),
    ...({ read: 'read', view_image: 'read', write: 'edit', edit: 'edit', plan: 'switch_mode' } as const),
  }),
)

export const STOP_REASONS: Partial<Record<Status, StopReason>> = {
  completed: 'end_turn',
  cancelled: 'cancelled',
  refused: 'refusal',
  'step-limit': 'max_turn_requests',
  'time-limit': 'max_turn_requests',
}

export function chunk(kind: 'user_message' | 'agent_message' | 'agent_thought', text: string): SessionUpdate {
  return { sessionUpdate: `${kind}_chunk`, content: { type: 'text', text } }
}

function announced(call: ToolCall, folder: string): SessionUpdate {
  const change = changeOf(call)
  const diff = change && { path: resolve(folder, change.path), oldText: change.before || null, newText: change.after }
  return {
    sessionUpdate: 'tool_call',
    toolCallId: call.id,
    title: callLine(call),
    kind: KINDS.get(call.name) ?? 'other',
    status: 'pending',
    rawInput: call.arguments,
    content: diff ? [{ type: 'diff', ...diff }] : [],
  }
}

/** `past` adds the messages, which in a live turn the editor has already typed or seen stream by. */
export function updatesOf(event: SessionEvent, folder: string, past = false): SessionUpdate[] {
  const message = event.surface?.messages[0]
  if (event.type === 'message' && event.data.from === 'user' && past)
    return [chunk('user_message', message?.content ?? '')]
  if (event.type === 'response' && message?.role === 'assistant') {
    const said = past && message.content ? [chunk('agent_message', message.content)] : []
    return [...said, ...(message.toolCalls ?? []).map((call) => announced(call, folder))]
  }
  if (event.type === 'code/call') return [announced(event.data.call, folder)]
  if (event.type === 'code/result')
    return [
      {
        sessionUpdate: 'tool_call_update',
        toolCallId: event.data.callId,
        status: event.data.isError ? 'failed' : 'completed',
      },
    ]
  if (event.type === 'tool/start')
    return [{ sessionUpdate: 'tool_call_update', toolCallId: event.data.callId, status: 'in_progress' }]
  if (event.type === 'tool/result' && message?.role === 'tool') {
    // New content would take the place of the diff.
    const keepsDiff = KINDS.get(message.name) === 'edit' && !message.isError
    return [
      {
        sessionUpdate: 'tool_call_update',
        toolCallId: message.callId,
        status: message.isError ? 'failed' : 'completed',
        ...(!keepsDiff && { content: [{ type: 'content', content: { type: 'text', text: message.content } }] }),
      },
    ]
  }
  if (event.type === 'warning') return [chunk('agent_thought', `Warning: ${event.data.text}\n`)]
  if (event.type !== 'todo') return []
  const entries = event.data.items.map(({ text, status }) => ({ content: text, status, priority: 'medium' as const }))
  return [{ sessionUpdate: 'plan', entries }]
}

export function promptText(blocks: ContentBlock[]): string {
  const texts = blocks.map((block) => {
    if (block.type === 'resource')
      return 'text' in block.resource ? `${block.resource.uri}:\n${block.resource.text}` : block.resource.uri
    return block.type === 'text' ? block.text : block.type === 'resource_link' ? block.uri : `[${block.type} left out]`
  })
  return texts.join('\n\n')
}

/** As `.mcp.json` would name them. */
export function serversOf(servers: McpServer[]): Record<string, unknown> {
  const mapOf = (pairs: { name: string; value: string }[]): object =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]))
  return Object.fromEntries(
    servers.map((server) => [
      server.name,
      {
        ...server,
        ...('env' in server && { env: mapOf(server.env) }),
        ...('headers' in server && { headers: mapOf(server.headers) }),
      },
    ]),
  )
}
