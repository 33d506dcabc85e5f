import { Alert, Paper, Table, Text } from '@mantine/core'
import type { ReactNode } from 'react'
import { useApi } from '../api.js'
import { Difference } from '../jobs/difference.js'
import { JobFrame, jobPace } from '../jobs/job-frame.js'
import { Matrix } from '../jobs/matrix.js'
import { trialsPath } from '../jobs/paths.js'
import { RateBar } from '../parts/interval.js'
import { Loaded } from '../parts/page.js'
import { type Column, counted, duration, money, passes, percent, subjectNames, tokensOf } from '../pawl.js'

function Scores({ columns, names, repeats = 1 }: { columns: Column[]; names: string[]; repeats?: number }): ReactNode {
  const ifRepeated = <T,>(...cells: T[]): T[] => (repeats > 1 ? cells : [])
  const head = [
    '',
    'Rate',
    '95% interval',
    '',
    'Passed',
    ...ifRepeated(`pass@${repeats}`, `all-${repeats}`),
    'Errors',
    'Tokens',
    'Time',
    'Cost',
  ]
  const body = columns.map((column, index) => [
    <Text key="name" fw={500} title={column.hash}>
      {names[index]}
    </Text>,
    <b key="rate">{percent(column.score)}</b>,
    column.score !== null && <RateBar key="bar" value={column.score} interval={column.interval} />,
    column.score !== null && column.interval.map(percent).join(' to '),
    passes(column),
    ...ifRepeated(percent(column.passAtK ?? null), percent(column.allKPass ?? null)),
    column.errors,
    tokensOf(column.usage).toLocaleString('en'),
    duration(column.ms),
    money(column.usage.cost),
  ])
  return (
    <Paper component="section" aria-label="Scores">
      <Table.ScrollContainer minWidth={760} type="native">
        <Table horizontalSpacing="sm" data={{ head, body }} style={{ whiteSpace: 'nowrap' }} />
      </Table.ScrollContainer>
    </Paper>
  )
}

function Comparison({ column: { difference }, title }: { column: Column; title: string }): ReactNode {
  if (!difference?.tasks) return null
  const { interval, tasks, better, worse } = difference
  return (
    <Difference title={title} {...difference}>
      Better on {better.length} and worse on {worse.length} of {counted(tasks, 'paired task')}.{' '}
      {interval[0] <= 0 && interval[1] >= 0 && 'This may be luck.'}
    </Difference>
  )
}

export function EvalPage({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useApi('GET /api/evals/:id', { id }, { every: jobPace })}>
      {({ job, columns, repeats, stopped }) => {
        const names = subjectNames(columns)
        return (
          <JobFrame job={job} hasErrors={columns.some(({ errors }) => errors > 0)}>
            {stopped && <Alert color="yellow">Not every trial was run: {stopped}.</Alert>}
            <Scores {...{ columns, names, repeats }} />
            {[...columns.entries()].map(([place, column]) => (
              <Comparison key={place} column={column} title={`${names[place]} against ${names[0]}`} />
            ))}
            <Matrix
              title="Tasks"
              about="Trials passed, of those scored. A cell opens two side by side."
              columns={columns.map(({ tasks }, index) => ({ name: names[index] ?? '', tasks }))}
              linkOf={(task, column) => trialsPath(job, task, 0, column || Math.min(1, columns.length - 1))}
            />
          </JobFrame>
        )
      }}
    </Loaded>
  )
}
