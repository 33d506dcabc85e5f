import type { TrialRunner } from '../../eval/runner.js'
import type { Harness } from '../../harness/harness.js'
import type { Model } from '../../models/model.js'
import type { Evidence } from '../mine/evidence.js'

export interface Edit {
  /** What it changes, in a line for a person. */
  summary: string
  /** Files of the harness to write or, for null, to delete. */
  files: Record<string, string | null>
  /** Held-in tasks that it is meant to fix. */
  targets: string[]
  /** Held-in tasks that were searched for examples. The gate judges by others if it can. */
  sifted?: string[]
  /** Where it came from: which model, and whether the tasks' own answers were read. */
  origin: string
}

export interface MethodOptions {
  /** The most examples that one edit adds. */
  maxExamples: number
  /** How often a failed task is tried again in search of an example. */
  exampleRetries: number
  /** Whether a task's own `answer` or `solution` may become an example. */
  allowAnswers: boolean
}

export interface Brief extends MethodOptions {
  incumbent: Harness
  /** The incumbent's trials on held-in tasks. */
  evidence: Evidence[]
  /** This method's edits that the gate did not promote. */
  refused: Edit[]
  model: Model
  /** The model that writes edits. It is `model` unless the user gave a stronger one. */
  proposer: Model
  runner: TrialRunner
  /** Differs from round to round. */
  seed: number
}

/** Turns evidence into one edit, or says why it has none. Given the same brief and stores, it does the same. */
export interface Method {
  name: string
  propose(brief: Brief): Promise<Edit | { skipped: string }>
}
