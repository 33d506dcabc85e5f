/** Returns numbers from 0 up to, and not including, 1. */
export type Random = () => number

/** A Weyl sequence through MurmurHash3's finaliser: quick, and the same on every machine. */
export function seededRandom(seed: number): Random {
  const mix = (input: number): number => {
    const once = Math.imul(input ^ (input >>> 16), 0x85ebca6b)
    const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
    return (twice ^ (twice >>> 16)) >>> 0
  }
  let counter = mix(seed | 0)
  return () => {
    counter = (counter + 0x9e3779b9) | 0
    return mix(counter) / 2 ** 32
  }
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  return items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item)
}
