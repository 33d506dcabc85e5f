import type { Proposal, Ratchet } from '../ratchet.js'

/** One campaign's way of choosing among edits. */
export interface Selection {
  /** The rollouts that a proposer may run now. Under 1, the search is over. */
  spare(): number
  consider(proposals: Proposal[]): Promise<void>
  /** Settles whatever is still open. */
  finish?(): Promise<void>
}

export interface Selector {
  name: string
  /** Raise it whenever the same trials would lead to other choices. */
  version: number
  start(ratchet: Ratchet): Selection
}
