import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml'
import { messageOf, PawlError } from './errors.js'
import type { KeyPath } from './validate.js'

export interface Located {
  data: unknown
  /** `FILE:LINE` of a path of keys, or of as much of it as exists. */
  place(path: KeyPath): string
}

const MAX_ALIASES = 100_000

function offsetOf(node: unknown, [key, ...rest]: KeyPath): number | undefined {
  if (isMap(node)) {
    const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
    if (pair && isNode(pair.key)) return offsetOf(pair.value, rest) ?? pair.key.range?.[0]
  }
  const item = isSeq(node) && typeof key === 'number' ? node.items[key] : undefined
  return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined
}

/** With `literal`, every value stays the text that was typed: `007` and `no` are not turned into 7 and false. */
export function parseYaml(text: string, file: string, { literal = false } = {}): Located {
  const lineCounter = new LineCounter()
  const schema = literal ? 'failsafe' : 'core'
  const document = parseDocument(text, { lineCounter, schema, merge: true, prettyErrors: false, logLevel: 'error' })
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`
  const [error] = document.errors
  if (error) throw new PawlError('input', `${at(error.pos[0])}: this is not valid YAML. ${error.message}.`)
  try {
    const data: unknown = document.toJS({ maxAliasCount: MAX_ALIASES }) || {}
    return { data, place: (path) => at(offsetOf(document.contents, path) ?? 0) }
  } catch (cause) {
    throw new PawlError('input', `${file}: this is not valid YAML. ${messageOf(cause)}.`)
  }
}
