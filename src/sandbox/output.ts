export const MAX_OUTPUT_CHARACTERS = 30_000

/** The bytes of output that suit a context window. That is less than compaction lets a result have, so nothing is cut twice. */
export function outputRoom(contextWindow: number, most: number): number {
  return Math.min(most, Math.floor(contextWindow * 0.45))
}

/** Keeps the start and the end of a text of any length. */
export class CappedOutput {
  private head = ''
  private tail = ''
  private length = 0
  private readonly half: number

  constructor(most = MAX_OUTPUT_CHARACTERS) {
    this.half = Math.ceil(most / 2)
  }

  add(text: string): this {
    const room = this.half - this.head.length
    this.head += text.slice(0, room)
    this.tail += text.slice(room)
    // Seldom, since each cut copies it.
    if (this.tail.length > 2 * this.half) this.tail = this.tail.slice(-this.half)
    this.length += text.length
    return this
  }

  toString(): string {
    if (this.length <= 2 * this.half) return this.head + this.tail
    // Model servers refuse text that holds half of a surrogate pair.
    const head = this.head.replace(/[\ud800-\udbff]$/, '')
    const tail = this.tail.slice(-this.half).replace(/^[\udc00-\udfff]/, '')
    return `${head}\n[${this.length - head.length - tail.length} characters left out]\n${tail}`
  }
}
