import type { Surface } from '../edit/surfaces.js'
import type { Proposer } from '../propose/proposer.js'
import type { Proposal, Ratchet } from '../ratchet.js'

/** One campaign's way of choosing among edits. */
export interface Selection {
  /** The rollouts that a proposer may run now. Under 1, the search is over. */
  spare(): number
  /** The order in which to ask a round's proposers. Only the first that has something proposes. By default all do. */
  rank?(proposers: Proposer[], round: number): Proposer[]
  /** How likely an edit of this surface is to pay off, from 0 to 1. */
  promise?(surface: Surface, round: number): number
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
