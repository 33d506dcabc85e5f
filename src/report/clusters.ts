import type { Cluster } from '../evolve/mine/clusters.js'
import { counted, oneLine } from '../kernel/text.js'
import { lines, listed, paragraphs } from './format.js'

const FINDINGS_SHOWN = 2

export function clusterLine({ name, failures, skipped }: Cluster): string {
  return `${counted(failures.length, 'task')}: ${name}${skipped ? ` (skipped: ${skipped})` : ''}`
}

export function clustersText(clusters: Cluster[]): string {
  const findings = ({ failures }: Cluster): string[] =>
    failures
      .slice(0, FINDINGS_SHOWN)
      .map(({ trial }) => `  ${oneLine(trial.failures[0] ?? trial.status, 100)} (session ${trial.session})`)
  return paragraphs(
    ...clusters.map((cluster) =>
      lines(clusterLine(cluster), `  ${listed(cluster.failures.map(({ task }) => task.id))}`, ...findings(cluster)),
    ),
  )
}
