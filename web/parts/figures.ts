const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })

export const tokensText = (tokens: number): string => `${compact.format(tokens)} tokens`

export const when = (time: string): string => moment.format(new Date(time))

/** A line of small facts, less those that are absent. */
export const dotted = (...facts: (string | false | null | undefined)[]): string => facts.filter(Boolean).join(' · ')
