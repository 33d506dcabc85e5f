import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff'

export function unifiedDiff(names: readonly [string, string], before: string, after: string): string {
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY }
  return createTwoFilesPatch(...names, before, after, undefined, undefined, options)
}
