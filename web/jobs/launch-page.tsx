import { Button, Paper } from '@mantine/core'
import type { ReactNode } from 'react'
import { Redirect, useLocation } from 'wouter'
import { useAction, useApi } from '../api.js'
import { Loaded, Page, Problem } from '../parts/page.js'
import { StatusBadge } from '../parts/status.js'
import { jobPath, launchPath } from './paths.js'

type Launching = 'POST /api/evals' | 'POST /api/campaigns' | 'POST /api/demo' | 'POST /api/jobs/:id/resume'

/** Starts an eval or a campaign, and goes to it. */
export function useLaunch<E extends Launching>(endpoint: E): ReturnType<typeof useAction<E>> {
  const [, navigate] = useLocation()
  return useAction(endpoint, (launch) => navigate(launchPath(launch)))
}

/** What a command says before its job exists: a download, or why it cannot start. */
export function LaunchPage({ id }: { id: string }): ReactNode {
  const query = useApi('GET /api/launches/:id', { id }, { every: (launch) => launch?.running !== false && 400 })
  const stop = useAction('POST /api/launches/:id/stop')
  return (
    <Loaded query={query}>
      {({ job, command, running, output }) => {
        if (job) return <Redirect to={jobPath(job)} replace />
        const [, before = output, error] = /^(.*?)^(?:pawl|error): (.*)/ms.exec(output) ?? []
        const action = running ? (
          <Button variant="default" loading={stop.isPending} onClick={() => stop.mutate({ id })}>
            Stop
          </Button>
        ) : (
          <Button variant="default" onClick={() => history.back()}>
            Go back
          </Button>
        )
        return (
          <Page
            title={running ? 'Starting' : 'It did not start'}
            badge={running && <StatusBadge status="running" />}
            actions={action}
          >
            <Problem error={error?.trim()} />
            <Paper style={{ overflow: 'hidden' }}>
              <pre className="code whole">{`$ ${command}\n${before}`}</pre>
            </Paper>
          </Page>
        )
      }}
    </Loaded>
  )
}
