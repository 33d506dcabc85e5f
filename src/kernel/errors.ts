/** `input`: the user can mend it. `infrastructure`: something outside failed. `interrupted`: the user stopped it. */
export type ErrorCode = 'input' | 'infrastructure' | 'interrupted'

/** An expected failure. Its message is for the user, whole: the cause, then the file, line or remedy. */
export class PawlError extends Error {
  override name = 'PawlError'

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options)
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The `ENOENT`-style code of a failed system call. */
export function systemCodeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}
