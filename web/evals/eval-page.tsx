import { Alert } from '@mantine/core'
import type { ReactNode } from 'react'
import { useApi } from '../api.js'
import { Difference } from '../jobs/difference.js'
import { JobFrame, jobPace } from '../jobs/job-frame.js'
import { Matrix } from '../jobs/matrix.js'
import { trialsPath } from '../jobs/paths.js'
import { type RateRow, Rates } from '../jobs/rates.js'
import { Loaded } from '../parts/page.js'
import { type Column, counted, duration, money, percent, subjectNames, tokensOf } from '../pawl.js'

function figuresOf({ passAtK = null, allKPass = null, errors, usage, ms }: Column, repeats = 1): RateRow['more'] {
  return {
    ...(repeats > 1 && { [`pass@${repeats}`]: percent(passAtK), [`all-${repeats}`]: percent(allKPass) }),
    Errors: errors,
    Tokens: tokensOf(usage).toLocaleString('en'),
    Time: duration(ms),
    Cost: money(usage.cost),
  }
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
            <Rates
              rows={columns.map((scores, index) => ({
                name: names[index] ?? '',
                scores,
                more: figuresOf(scores, repeats),
              }))}
            />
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
