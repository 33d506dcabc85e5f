import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentIdentity } from '../eval/outside/subject.js'
import type { Trial } from '../eval/trial.js'
import { PawlError } from '../kernel/errors.js'
import { writeWhole } from '../kernel/files.js'
import { checkVersion } from '../kernel/journal.js'
import type { Usage } from '../session/messages.js'
import type { Candidate } from './lineage.js'
import type { RetryBaseline, SealedScores } from './sealed.js'

export const CAMPAIGN_VERSION = 1

/** A campaign's lineage and scores. It is stored as `campaign.json`, after each verdict and at the end. */
export interface CampaignRecord {
  version: number
  id: string
  /** When it was last written. */
  savedAt: string
  suite: string
  /** The outside agent that was measured, if it was not Pawl's own. */
  agent?: AgentIdentity
  model: string
  proposer: string
  sandbox: Trial['sandbox']
  gate: string
  selector: string
  /** What decided between the candidates. */
  basis: 'verifier' | 'model preference'
  methods: string[]
  seed: number
  start: { name: string; hash: string }
  /** The incumbent's hash. */
  result: string
  improved: boolean
  diff: string
  candidates: Candidate[]
  /** Why the search ended. Absent while it runs. */
  ended?: string
  sealed?: SealedScores & {
    /** All the tasks of the sealed split, of which a small budget scores a sample. */
    available: number
    /** The evals and campaigns that have scored this split, this one included. */
    looks: number
    retries?: RetryBaseline
  }
  /** Everything, the proposer's replies and the report's trials included. `reused` rollouts came from the store. */
  spend: { rollouts: number; reused: number; usage: Usage; ms: number }
}

export function campaignFolder(home: string, id: string): string {
  return join(home, 'campaigns', id)
}

const pathOf = (home: string, id: string): string => join(campaignFolder(home, id), 'campaign.json')

export function saveRecord(home: string, record: CampaignRecord): void {
  writeWhole(pathOf(home, record.id), `${JSON.stringify(record, null, 2)}\n`)
}

function readRecord(path: string): CampaignRecord {
  let record: CampaignRecord
  try {
    record = JSON.parse(readFileSync(path, 'utf8'))
  } catch {
    throw new PawlError('input', `${path} is damaged. Delete it, and its campaign's command writes it again.`)
  }
  checkVersion(record?.version, CAMPAIGN_VERSION, path)
  return record
}

/** The campaigns whose id starts so, newest first. */
export function listRecords(home: string, prefix = ''): CampaignRecord[] {
  const root = campaignFolder(home, '')
  return (existsSync(root) ? readdirSync(root) : [])
    .filter((id) => id.startsWith(prefix) && existsSync(pathOf(home, id)))
    .map((id) => readRecord(pathOf(home, id)))
    .sort((a, b) => b.savedAt.localeCompare(a.savedAt))
}
