import { Button, SimpleGrid, Stack } from '@mantine/core'
import { useSessionStorage } from '@mantine/hooks'
import type { ReactNode } from 'react'
import { CountField } from '../parts/fields.js'
import { Problem } from '../parts/page.js'

/** A form's values outlive its page, so that going back after a mistake loses none. */
export function useKeptForm<Form extends object>(
  key: string,
  defaultValue: Form,
): [Form, (change: Partial<Form>) => void] {
  const [form, setForm] = useSessionStorage({ key, defaultValue, getInitialValueInEffect: false })
  return [form, (change) => setForm((before) => ({ ...before, ...change }))]
}

interface Props {
  label: string
  launch: { isPending: boolean; error: Error | null }
  onSubmit(): void
  children: ReactNode
}

export function JobForm({ label, launch, onSubmit, children }: Props): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault()
        onSubmit()
      }}
    >
      <Stack>
        {children}
        <Problem error={launch.error} />
        <Button type="submit" w="fit-content" mt="xs" loading={launch.isPending}>
          {label}
        </Button>
      </Stack>
    </form>
  )
}

type Counts = Partial<Record<'maxRollouts' | 'concurrency' | 'seed', number>>

/** A form's own count, and those that every job has. */
export function Amounts({
  form,
  set,
  children,
}: {
  form: Counts
  set(change: Counts): void
  children: ReactNode
}): ReactNode {
  const field = (key: keyof Counts, label: string, placeholder: string): ReactNode => (
    <CountField {...{ label, placeholder }} value={form[key]} onChange={(value) => set({ [key]: value })} />
  )
  return (
    <SimpleGrid cols={{ base: 2, sm: 4 }}>
      {children}
      {field('maxRollouts', 'Most trials', 'No limit')}
      {field('concurrency', 'Trials at once', '4')}
      {field('seed', 'Seed', '1')}
    </SimpleGrid>
  )
}
