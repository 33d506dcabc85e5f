import { randomUUID } from 'node:crypto'
import type { LlamaModel, Token } from 'node-llama-cpp'

/** Byte-level BPE spells a visible byte as itself, and the others as the characters from U+0100 on. */
const INVISIBLE_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
)

/** Turns text into tokens and back, keeping a template's markers apart from text that only looks like them. */
export class Vocabulary {
  private readonly spellings: string[]
  private readonly markers = new Map<string, Token>()
  private readonly anyMarker: RegExp
  /** No message can hold this, and it never reaches the model. */
  private readonly secret = randomUUID()

  constructor(private readonly model: LlamaModel) {
    this.spellings = [...model.fileInfo.metadata.tokenizer.ggml.tokens]
    for (const token of model.iterateAllTokens()) {
      const spelling = this.spellings[token]
      if (spelling && model.getTokenAttributes(token).control) this.markers.set(spelling, token)
    }
    const longestFirst = [...this.markers.keys()].sort((a, b) => b.length - a.length)
    const patterns = longestFirst.map((marker) => marker.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    this.anyMarker = new RegExp(`(${patterns.join('|') || '(?!)'})`, 'g')
  }

  /** Disguises the markers in a text, so that `tokenize` reads them as ordinary characters. */
  readonly quote = (text: string): string =>
    text.replace(this.anyMarker, (marker) => `${this.secret}${this.markers.get(marker)};`)

  tokenize(text: string): Token[] {
    const quoted = new RegExp(`${this.secret}(\\d+);`, 'g')
    // Text is cut only at markers, as the reference tokenizer cuts it: tokens may span a template's text and a user's.
    const tokens = text.split(this.anyMarker).flatMap((piece) => {
      const plain = piece.replace(quoted, (_, token) => this.spellings[token] as string)
      return this.markers.get(piece) ?? this.model.tokenize(plain, false)
    })
    const { bos, shouldPrependBosToken } = this.model.tokens
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens
  }

  /** llama.cpp's own decoding drops the space before punctuation for some models, which turns `ls .` into `ls.`. */
  bytesOf(token: Token): Uint8Array {
    const spelling = this.spellings[token] ?? ''
    const { normal, byte } = this.model.getTokenAttributes(token)
    if (byte) return Uint8Array.of(Number(spelling.slice(1, -1)))
    if (!normal) return Buffer.from(spelling)
    if (this.model.fileInfo.metadata.tokenizer.ggml.model !== 'gpt2') return Buffer.from(spelling.replaceAll('▁', ' '))
    return Uint8Array.from(spelling, (letter) => INVISIBLE_BYTES[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0))
  }
}
