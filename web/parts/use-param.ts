import { useSearchParams } from 'wouter'

/** State that lives in the address, so that a link or a reload shows the same. */
export function useParam(name: string): [string | undefined, (value?: string | null) => void] {
  const [params, setParams] = useSearchParams()

  function set(value?: string | null): void {
    const next = new URLSearchParams(location.search)
    if (value) next.set(name, value)
    else next.delete(name)
    setParams(next, { replace: true })
  }

  return [params.get(name) ?? undefined, set]
}
