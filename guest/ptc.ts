import { ask, runProgram } from './bridge.js'

export function run(names: string[]): Promise<string | undefined> {
  const caller =
    (name: string) =>
    (input: unknown = {}): Promise<string> =>
      ask('call', { name, input })
  const known = Object.fromEntries(names.map((name) => [name, caller(name)]))
  // A name that is no tool goes to the host too, which answers with the right ones.
  const tools = new Proxy(known, {
    get: (target, name) =>
      Reflect.get(target, name) ??
      (typeof name === 'string' && !/^(then|toJSON)$/.test(name) ? caller(name) : undefined),
  })
  return runProgram({ tools })
}
