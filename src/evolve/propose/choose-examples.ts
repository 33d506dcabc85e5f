import type { Example } from '../../harness/examples.js'
import { overlap, wordsOf } from '../../kernel/text.js'

export interface Offer {
  example: Example
  /** The task's kind or group, or its expected answer. A second example of one sort teaches little. */
  sort?: string
  /** The incumbent failed this task, so the example shows it something new. */
  mendsFailure: boolean
}

function workOf({ steps = [], answer = '' }: Example): string {
  return [
    ...steps.map((step) =>
      Object.values(step.arguments)
        .map((value) => JSON.stringify(value))
        .join(' '),
    ),
    answer,
  ].join(' ')
}

function sizeOf(example: Example): number {
  const results = example.steps?.map(({ result }) => result).join('') ?? ''
  return example.prompt.length + workOf(example).length + results.length
}

/** Few, short and varied: greedily, the offer that is least like those already shown, within `room` characters. */
export function chooseExamples(offers: Offer[], { most, room }: { most: number; room: number }): Offer[] {
  const longest = offers.reduce((length, { example }) => Math.max(length, workOf(example).length), 1)
  let open = offers.map((offer) => ({
    offer,
    words: new Set(wordsOf(`${offer.example.prompt} ${workOf(offer.example)}`)),
    size: sizeOf(offer.example),
    merit: (offer.mendsFailure ? 0.25 : 0) - (0.5 * workOf(offer.example).length) / longest,
    likeness: 0,
  }))
  const chosen: Offer[] = []
  let left = room
  while (chosen.length < most) {
    const [best, ...rest] = open
      .filter(({ size }) => size <= left)
      .sort((a, b) => b.merit - b.likeness - (a.merit - a.likeness))
    if (!best) break
    chosen.push(best.offer)
    left -= best.size
    const { sort } = best.offer
    const ofSort = chosen.filter((offer) => offer.sort === sort).length
    open = rest.map((other) => {
      const sameSort = sort !== undefined && sort === other.offer.sort
      return { ...other, likeness: Math.max(other.likeness, sameSort ? ofSort : overlap(best.words, other.words)) }
    })
  }
  return chosen
}
