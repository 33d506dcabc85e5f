import { Alert, Button, Group, Paper, Stack, Text } from '@mantine/core'
import { type ReactNode, useState } from 'react'
import { Link } from 'wouter'
import { useAction, withQuery } from '../api.js'
import { Patch } from '../parts/diff.js'
import { PathField } from '../parts/fields.js'
import { when } from '../parts/figures.js'
import { Empty, Problem, Section } from '../parts/page.js'
import { type CampaignView, harnessName } from './view.js'

export function Adoption({ view }: { view: CampaignView }): ReactNode {
  const { job, record, adoptions, conclusion } = view
  const { id } = job
  const [folder, setFolder] = useState(view.folder)
  const adopt = useAction('POST /api/campaigns/:id/adopt', () => rollBack.reset())
  const rollBack = useAction('POST /api/campaigns/:id/roll-back', (): void => adopt.reset())
  const last = adoptions.at(-1)
  return (
    <Stack gap="lg">
      {last && (
        <Alert color="pine" title={`Adopted ${harnessName(view, last.hash)}`} role="status">
          <Text className="plain">
            Written to <span className="mono">{last.folder}</span> on {when(last.at)}.
          </Text>
          <Group gap="xs" mt="sm">
            <Button size="xs" component={Link} href={withQuery('/chat', { harness: last.folder })}>
              Chat with it
            </Button>
            <Button size="xs" variant="default" loading={rollBack.isPending} onClick={() => rollBack.mutate({ id })}>
              Roll back
            </Button>
          </Group>
        </Alert>
      )}
      {rollBack.isSuccess && (
        <Alert color="gray" role="status">
          Rolled back. The folder's harness files are as they were before.
        </Alert>
      )}
      <Problem error={rollBack.error ?? adopt.error} />
      {record?.improved && last?.hash !== record.result && (
        <Paper
          p="md"
          component="form"
          onSubmit={(event) => {
            event.preventDefault()
            adopt.mutate({ id, folder, hash: record.result })
          }}
        >
          <Text fw={500}>{conclusion || 'The gate has kept an edit, and no sealed task has measured it yet.'}</Text>
          <Group align="end" gap="xs" mt="sm">
            <PathField
              flex="1 1 18rem"
              label="Folder"
              description="A new one, or the one that the campaign started from. What it held is kept, for rolling back."
              required
              value={folder}
              onChange={setFolder}
            />
            <Button type="submit" loading={adopt.isPending}>
              Adopt
            </Button>
          </Group>
          {record.agent && (
            <Text c="dimmed" mt="sm">
              This writes a harness folder. To write a repository's own rules and skills, run{' '}
              <span className="mono">pawl lineage checkout {record.result} FOLDER --agent NAME</span>.
            </Text>
          )}
        </Paper>
      )}
      {record?.improved ? (
        <Section title="From the start to the result">
          <Patch patch={record.diff} />
        </Section>
      ) : (
        <Empty>No edit has been kept, so there is nothing to adopt.</Empty>
      )}
    </Stack>
  )
}
