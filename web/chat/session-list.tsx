import { Button, Group, Highlight, Paper, SegmentedControl, Text, TextInput } from '@mantine/core'
import { useDebouncedValue } from '@mantine/hooks'
import { Search } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Link } from 'wouter'
import { useApi, withQuery } from '../api.js'
import { dotted, tokensText, when } from '../parts/figures.js'
import { Empty, Loaded, Page } from '../parts/page.js'
import { SessionBadge } from '../parts/status.js'
import { useParam } from '../parts/use-param.js'
import { counted, type SessionSummary } from '../pawl.js'

const PAGE = 50
const KINDS = [
  { value: 'run', label: 'Chats' },
  { value: 'trial', label: 'Trials' },
  { value: 'subagent', label: 'Sub-agents' },
  { value: 'proposer', label: 'Proposers' },
] as const

function Row({ session, search }: { session: SessionSummary; search: string }): ReactNode {
  const { id, kind, title, status, createdAt, steps, tokens, folder, origin, match } = session
  return (
    <Link className="row-link" href={withQuery(`/sessions/${id}`, { event: match?.seq })}>
      <Group justify="space-between" wrap="nowrap">
        <Text fw={500} truncate>
          {title || id}
        </Text>
        <SessionBadge kind={kind} status={status} />
      </Group>
      {match && (
        <Highlight highlight={search} size="sm" truncate>
          {match.excerpt}
        </Highlight>
      )}
      <Text size="xs" c="dimmed" truncate>
        {dotted(when(createdAt), origin && 'a fork', counted(steps, 'step'), tokensText(tokens), folder)}
      </Text>
    </Link>
  )
}

export function SessionList(): ReactNode {
  const [chosen, setKind] = useParam('kind')
  const [inAddress = '', setSearch] = useParam('search')
  const [typed, setTyped] = useState(inAddress)
  const [search] = useDebouncedValue(typed, 250)
  const [limit, setLimit] = useState(PAGE)
  const kind = KINDS.find(({ value }) => value === chosen)?.value ?? 'run'
  const sessions = useApi('GET /api/sessions', { kind, search, limit }, { steady: true })
  return (
    <Page title="Sessions" about="Every conversation is logged, whether it ran here, in a terminal or as a trial.">
      <Group gap="xs">
        <TextInput
          flex="1 1 16rem"
          type="search"
          aria-label="Search"
          placeholder="Search what was said, run or returned"
          leftSection={<Search size={15} />}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value)
            setSearch(target.value)
          }}
        />
        <SegmentedControl aria-label="Kind" data={[...KINDS]} value={kind} onChange={setKind} />
      </Group>
      <Loaded query={sessions}>
        {(found) =>
          found.length === 0 ? (
            <Empty>{search ? 'No session of this kind holds that.' : 'No session of this kind yet.'}</Empty>
          ) : (
            <Paper>
              {found.map((session) => (
                <Row key={session.id} session={session} search={search.trim()} />
              ))}
            </Paper>
          )
        }
      </Loaded>
      {sessions.data?.length === limit && (
        <Button variant="default" mx="auto" onClick={() => setLimit(limit + PAGE)}>
          Show older
        </Button>
      )}
    </Page>
  )
}
