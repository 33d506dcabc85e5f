import {
  keepPreviousData,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
  useQueryClient,
} from '@tanstack/react-query'
import type { Endpoint, Failure, Input, Reply } from './pawl.js'

const TOKEN = 'pawl-token'

/** The server answered, and said no. Asking again would not help. */
export class Refusal extends Error {}

/** Moves the link's token out of the address bar, where it would be bookmarked or shown. */
export function takeToken(): void {
  const url = new URL(location.href)
  const token = url.searchParams.get('token')
  if (!token) return
  localStorage.setItem(TOKEN, token.trim())
  url.searchParams.delete('token')
  history.replaceState(null, '', url)
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(TOKEN)}`, 'content-type': 'application/json' }
  const response = await fetch(path, { ...init, headers }).catch((cause: unknown) => {
    throw new Error('Cannot reach the server. Is "pawl web" still running?', { cause })
  })
  if (response.ok) return response
  throw new Refusal(((await response.json()) as Failure).error.message)
}

/** An address with a query, less the values that are absent. */
export function withQuery(path: string, values: Record<string, unknown>): string {
  const given = Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]))
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path
}

export async function call<E extends Endpoint>(endpoint: E, input: Input<E>): Promise<Reply<E>> {
  const [method, pattern = ''] = endpoint.split(' ')
  const { id, ...rest } = input as { id?: string }
  const path = pattern.replace(':id', encodeURIComponent(id ?? ''))
  const sent = method === 'GET' ? request(withQuery(path, rest)) : request(path, { method, body: JSON.stringify(rest) })
  return (await sent).json()
}

interface Asking<Data> {
  /** Milliseconds until it is asked again. */
  every?: number | false | ((data: Data | undefined) => number | false)
  /** It is asked again when this changes. */
  on?: unknown
  /** Shows the last answer until the next has come. */
  steady?: boolean
  enabled?: boolean
}

export function useApi<E extends Endpoint>(
  endpoint: E,
  input: Input<E>,
  { every = false, on, steady = on !== undefined, enabled }: Asking<Reply<E>> = {},
): UseQueryResult<Reply<E>> {
  return useQuery<Reply<E>>({
    queryKey: [endpoint, input, on],
    queryFn: () => call(endpoint, input),
    refetchInterval: ({ state }) => (typeof every === 'function' ? every(state.data) : every),
    placeholderData: steady ? keepPreviousData : undefined,
    enabled,
  })
}

/** A POST, after which all that is shown is asked for again. */
export function useAction<E extends Endpoint>(
  endpoint: E,
  then?: (reply: Reply<E>) => void,
): UseMutationResult<Reply<E>, Error, Input<E>> {
  const queries = useQueryClient()
  return useMutation({
    mutationFn: (input: Input<E>) => call(endpoint, input),
    onSuccess(reply) {
      void queries.invalidateQueries()
      then?.(reply)
    },
  })
}
