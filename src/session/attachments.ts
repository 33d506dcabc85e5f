import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeWhole } from '../kernel/files.js'
import { type Plugin, provide } from '../kernel/plugin.js'

/** Bytes that a log refers to by their SHA-256, so that it stays small and holds each only once. */
export interface Attachments {
  put(bytes: Uint8Array): string
  /** Undefined when it has been deleted. */
  get(hash: string): Buffer | undefined
}

declare module '../kernel/plugin.js' {
  interface Services {
    attachments: Attachments
  }
}

export const attachmentHash = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex')

export function attachmentsIn(folder: string): Plugin {
  const attachments: Attachments = {
    put(bytes) {
      const hash = attachmentHash(bytes)
      if (!existsSync(join(folder, hash))) writeWhole(join(folder, hash), bytes)
      return hash
    },
    get: (hash) =>
      /^[0-9a-f]{64}$/.test(hash) && existsSync(join(folder, hash)) ? readFileSync(join(folder, hash)) : undefined,
  }
  return { name: 'attachments', provide: ['attachments'], apply: (ctx) => provide(ctx, 'attachments', attachments) }
}
