import type { Reply } from '../pawl.js'

export type CampaignView = Reply<'GET /api/campaigns/:id'>

export const candidatePath = (campaign: string, number: number): string => `/campaigns/${campaign}/candidates/${number}`

/** A harness of this campaign, as a reader knows it. */
export function harnessName({ job, record }: CampaignView, hash: string): string {
  if (hash === job.subjects[0]?.hash) return 'the start harness'
  const candidate = record?.candidates.findLast((one) => one.hash === hash)
  return candidate ? `candidate ${candidate.number}` : hash
}
