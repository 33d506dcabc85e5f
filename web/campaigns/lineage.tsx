import { Group, Paper, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { Link } from 'wouter'
import { dotted } from '../parts/figures.js'
import { Section } from '../parts/page.js'
import { StatusBadge } from '../parts/status.js'
import type { Candidate } from '../pawl.js'
import { type CampaignView, candidatePath } from './view.js'

/** Several candidates can give one harness. Its children hang from the last before them. */
function parentOf(candidates: Candidate[], { parent, number }: Candidate, start?: string): number {
  if (parent === start) return 0
  return (
    candidates.findLast((one) => one.number < number && one.hash === parent && one.outcome !== 'invalid')?.number ?? 0
  )
}

function Branches({ view, parents, of }: { view: CampaignView; parents: number[]; of: number }): ReactNode {
  const { job, record, verdicts } = view
  const children = record?.candidates.filter((_, index) => parents[index] === of) ?? []
  if (children.length === 0) return null
  const incumbent = record?.candidates.findLast(
    ({ hash, outcome }) => hash === record.result && outcome !== 'invalid',
  )?.number
  return (
    <ul>
      {children.map(({ number, outcome, edit, method, level }) => (
        <li key={number}>
          <Link className="row-link" href={candidatePath(job.id, number)}>
            <Group gap="xs" wrap="nowrap">
              <StatusBadge status={outcome} label={`#${number} ${outcome}`} />
              <Text fw={500} truncate>
                {edit.summary}
              </Text>
              {number === incumbent && <StatusBadge status="" label={record?.ended ? 'result' : 'incumbent'} />}
            </Group>
            <Text size="xs" c="dimmed" mt={2}>
              {dotted(level !== 'L2' && level, method, verdicts[number - 1]?.verdict)}
            </Text>
          </Link>
          <Branches view={view} parents={parents} of={number} />
        </li>
      ))}
    </ul>
  )
}

export function Lineage({ view }: { view: CampaignView }): ReactNode {
  const [start] = view.job.subjects
  const candidates = view.record?.candidates ?? []
  const parents = candidates.map((candidate) => parentOf(candidates, candidate, start?.hash))
  const about =
    candidates.length > 0
      ? 'Each candidate under the harness that it edits. Open one for its diff and evidence.'
      : 'No candidate has been judged.'
  return (
    <Section title="Lineage" about={about}>
      <Paper p="sm" className="tree">
        <Group gap="xs" px={4} pb={4} wrap="nowrap">
          <StatusBadge status="" label="start" />
          <Text fw={500} truncate>
            {start?.harness}
          </Text>
          <Text className="mono" fz="xs" c="dimmed">
            {start?.hash}
          </Text>
        </Group>
        <Branches view={view} parents={parents} of={0} />
      </Paper>
    </Section>
  )
}
