import type { LoggedTrial } from '../pawl.js'

export const verdictOf = ({ trial }: LoggedTrial): string =>
  trial ? (trial.score >= 1 ? 'passed' : 'failed') : 'error'
