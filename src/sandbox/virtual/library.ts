import { createRequire } from 'node:module'
import type * as JustBash from 'just-bash'

let library: typeof JustBash | undefined

/**
 * Loads just-bash on first use. The decoders that it makes while loading would drop a byte order mark, so `sed -i`
 * would change bytes outside its edit. The load is synchronous: no other code can see the stand-in decoder.
 */
export function justBash(): typeof JustBash {
  if (library) return library
  const Standard = globalThis.TextDecoder
  globalThis.TextDecoder = class extends Standard {
    constructor(...[encoding, options]: ConstructorParameters<typeof Standard>) {
      super(encoding, { ...options, ignoreBOM: true })
    }
  }
  try {
    library = createRequire(import.meta.url)('just-bash') as typeof JustBash
    return library
  } finally {
    globalThis.TextDecoder = Standard
  }
}
