import { isDeepStrictEqual } from 'node:util'
import type { ToolCall } from '../session/messages.js'

const LOOKING_TOOLS = ['read', 'list', 'skill', 'glob', 'grep', 'view_image', 'fetch']
const LOOKING_COMMAND =
  /^(?:ls|cat|cd|pwd|head|tail|wc|grep|rg|tree|stat|file|which|diff|od|sed -n|find(?!.* -(?:delete|exec))|git (?:status|log|diff|show))(?:\s|$)/

export function isSameCall(a: ToolCall, b: ToolCall): boolean {
  return a.name === b.name && isDeepStrictEqual(a.arguments, b.arguments)
}

/** Whether a call plainly changes nothing. A command that is not known to be so counts as a change. */
export function onlyLooks({ name, arguments: { command } }: ToolCall): boolean {
  if (name === 'editor') return command === 'view'
  if (name !== 'bash' || typeof command !== 'string') return LOOKING_TOOLS.includes(name)
  const plain = command.replace(/2>(?:&1|\s*\/dev\/null)/g, '')
  const parts = plain.split(/[;&|\n]+/).filter((part) => part.trim())
  return !plain.includes('>') && parts.every((part) => LOOKING_COMMAND.test(part.trim()))
}
