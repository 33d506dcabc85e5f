/** What holds for all untrusted code. The time is set by its kind. */
export const LIMITS = {
  sourceCharacters: 500_000,
  memoryBytes: 128 * 2 ** 20,
  stackBytes: 256 * 2 ** 10,
  /** Sent to the host without a pause. */
  sentCharacters: 8_000_000,
  /** Of the host, in one call. */
  requests: 5000,
}
