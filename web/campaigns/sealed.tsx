import { Paper, Stack, Table } from '@mantine/core'
import type { ReactNode } from 'react'
import { Difference } from '../jobs/difference.js'
import { Matrix } from '../jobs/matrix.js'
import { trialsPath } from '../jobs/paths.js'
import { RateBar } from '../parts/interval.js'
import { Empty } from '../parts/page.js'
import { counted, passes, percent } from '../pawl.js'
import type { CampaignView } from './view.js'

export function Sealed({ view: { job, record } }: { view: CampaignView }): ReactNode {
  if (!record?.sealed) {
    const hasEnded = job.status === 'finished'
    return (
      <Empty>
        {hasEnded
          ? 'No sealed task was scored.'
          : 'The sealed tasks decide nothing, and are scored once the search has ended.'}
      </Empty>
    )
  }
  const { sealed, improved, start, result } = record
  const { before, after, difference, byKind, retries } = sealed
  const arms = [
    { name: 'Start', key: 'before' as const, scores: before },
    ...(improved ? [{ name: 'Result', key: 'after' as const, scores: after }] : []),
  ]
  const head = [
    '',
    'Rate',
    '95% interval',
    '',
    'Passed',
    ...(byKind ? ['Kinds seen in the search', 'Kinds only in test'] : []),
  ]
  const body: ReactNode[][] = arms.map(({ name, key, scores }) => [
    name,
    <b key="rate">{percent(scores.score)}</b>,
    <RateBar key="bar" value={scores.score ?? 0} interval={scores.interval} />,
    scores.interval.map(percent).join(' to '),
    passes(scores),
    ...(byKind ? [passes(byKind.seen[key]), passes(byKind.unseen[key])] : []),
  ])
  if (retries && retries.attempts > 1)
    body.push([
      `Start, best of ${retries.attempts} tries`,
      percent(retries.score),
      '',
      '',
      `${retries.passed}/${retries.tasks}`,
    ])

  function linkOf(task: string, column: number): string {
    if (job.command) return trialsPath(job, task, start.hash, result)
    return `/sessions/${arms[column]?.scores.tasks.find(({ id }) => id === task)?.sessions[0]}`
  }

  return (
    <Stack gap="lg">
      {improved && difference.tasks > 0 && (
        <Difference title="The result against the start, on tasks that decided nothing" {...difference}>
          Better on {difference.better.length} and worse on {difference.worse.length} of{' '}
          {counted(difference.tasks, 'task')}.
        </Difference>
      )}
      <Paper component="section" aria-label="Scores">
        <Table.ScrollContainer minWidth={640} type="native">
          <Table horizontalSpacing="sm" data={{ head, body }} style={{ whiteSpace: 'nowrap' }} />
        </Table.ScrollContainer>
      </Paper>
      <Matrix
        title="Sealed tasks"
        about="An edit that you make from reading these trials unseals them."
        columns={arms.map(({ name, scores }) => ({ name, tasks: scores.tasks }))}
        linkOf={linkOf}
      />
    </Stack>
  )
}
