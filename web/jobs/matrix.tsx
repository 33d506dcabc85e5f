import { Group, Paper, SegmentedControl, Text, TextInput } from '@mantine/core'
import { Search } from 'lucide-react'
import { type CSSProperties, type ReactNode, useState } from 'react'
import { TableVirtuoso } from 'react-virtuoso'
import { Link } from 'wouter'
import { Empty, Section } from '../parts/page.js'
import { useParam } from '../parts/use-param.js'
import { counted, passes, type TaskResult } from '../pawl.js'

export type Cell = Pick<TaskResult, 'id' | 'split' | 'passed' | 'failed' | 'errors' | 'score' | 'failures' | 'error'>

interface Props {
  title: string
  about: string
  /** Each has the same tasks, in the same order. */
  columns: { name: string; tasks: Cell[] }[]
  linkOf(task: string, column: number): string
}

const [ROW_PX, HEAD_PX] = [34, 42]

const SHOWS = {
  all: () => true,
  failures: (row: Cell[]) => row.some(({ failed, errors }) => failed + errors > 0),
  /** Between columns or, with one column, between a task's repeats. A cell with no score agrees with all. */
  disagreements: (row: Cell[]) =>
    row.length > 1
      ? new Set(row.flatMap(({ score }) => score ?? [])).size > 1
      : row.some(({ passed, failed }) => passed * failed > 0),
}

function Score({ cell, href, column }: { cell: Cell; href: string; column: string }): ReactNode {
  const { id, passed, failed, errors, score } = cell
  if (score === null && errors === 0)
    return (
      <Text span c="dimmed" pl="1.9rem" aria-label="not run">
        –
      </Text>
    )
  const tone = score === null ? 'quiet' : failed === 0 ? 'good' : passed === 0 ? 'bad' : 'unsure'
  const text = score === null ? 'error' : `${passes(cell)}${errors > 0 ? ' !' : ''}`
  const label = `${id}, ${column}: ${passes(cell)} passed${errors > 0 ? `, ${counted(errors, 'error')}` : ''}`
  return (
    <Link
      href={href}
      className="cell"
      style={{ '--tone': `var(--${tone})` } as CSSProperties}
      aria-label={label}
      title={label}
    >
      {text}
    </Link>
  )
}

/** Tasks by harness or model. Only the rows in view are drawn. */
export function Matrix({ title, about, columns, linkOf }: Props): ReactNode {
  const [chosen, setShow] = useParam('show')
  const [inAddress = '', setFilter] = useParam('filter')
  const [filter, setTyped] = useState(inAddress)
  const show = chosen === 'failures' || chosen === 'disagreements' ? chosen : 'all'
  const named = (columns[0]?.tasks ?? [])
    .map((_, index) => columns.map(({ tasks }) => tasks[index] as Cell))
    .filter(([cell]) => `${cell?.id} ${cell?.split}`.toLowerCase().includes(filter.trim().toLowerCase()))
  const rows = named.filter(SHOWS[show])
  const choices = Object.entries(SHOWS).map(([value, shows]) => ({
    value,
    label: `${value[0]?.toUpperCase()}${value.slice(1)} ${named.filter(shows).length}`,
  }))
  const filters = (
    <Group gap="xs">
      <TextInput
        size="xs"
        type="search"
        aria-label="Filter tasks"
        placeholder="Task or split"
        leftSection={<Search size={13} />}
        value={filter}
        onChange={({ target }) => {
          setTyped(target.value)
          setFilter(target.value)
        }}
      />
      <SegmentedControl size="xs" aria-label="Show" data={choices} value={show} onChange={setShow} />
    </Group>
  )
  const heading = (): ReactNode => (
    <tr>
      <th className="task">Task</th>
      {[...columns.entries()].map(([place, { name }]) => (
        <th key={place} className="clip score" title={name}>
          {name}
        </th>
      ))}
      <th className="wide split">Split</th>
      <th className="wide">Why it failed</th>
    </tr>
  )
  const cells = (_index: number, row: Cell[]): ReactNode => {
    const { id, split } = row[0] as Cell
    const why = row.map(({ failures, error }) => failures?.[0] ?? error).findLast(Boolean)
    return (
      <>
        <td className="clip" title={id}>
          {id}
        </td>
        {[...row.entries()].map(([place, cell]) => (
          <td key={place}>
            <Score cell={cell} href={linkOf(id, place)} column={columns[place]?.name ?? ''} />
          </td>
        ))}
        <Text component="td" className="wide" c="dimmed">
          {split}
        </Text>
        <Text component="td" className="wide clip" c="dimmed">
          {split === 'test' && why ? 'Sealed. Open the cell to read it.' : why}
        </Text>
      </>
    )
  }
  return (
    <Section title={title} about={about} actions={filters}>
      {rows.length === 0 ? (
        <Empty>No task fits.</Empty>
      ) : (
        <Paper className="matrix" style={{ overflow: 'hidden' }}>
          <TableVirtuoso
            style={{ height: `min(70dvh, ${HEAD_PX + ROW_PX * rows.length}px)` }}
            data={rows}
            fixedItemHeight={ROW_PX}
            increaseViewportBy={300}
            fixedHeaderContent={heading}
            itemContent={cells}
          />
        </Paper>
      )}
    </Section>
  )
}
