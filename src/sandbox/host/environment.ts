import { createRequire } from 'node:module'
import { dirname } from 'node:path'

export type Environment = Readonly<Record<string, string | undefined>>

/** What a user's own builds need. Names are exact: a prefix such as `CARGO_` would let a token through. */
const FOR_A_FOLDER = `
  HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TZ
  CC CXX CFLAGS CXXFLAGS LDFLAGS LD_LIBRARY_PATH PKG_CONFIG_PATH JAVA_HOME GOPATH GOROOT CARGO_HOME RUSTUP_HOME
  NVM_DIR NODE_PATH PYENV_ROOT PYENV_VERSION PYTHONPATH VIRTUAL_ENV CONDA_PREFIX GEM_HOME GEM_PATH
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
  HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy`
  .trim()
  .split(/\s+/)

/** An install without optional packages has none, and then only one on PATH serves. */
function ripgrepFolder(): string[] {
  try {
    return [dirname(createRequire(import.meta.url)('@vscode/ripgrep').rgPath)]
  } catch {
    return []
  }
}

/** The whole environment of a shell. A trial inherits only PATH, so that its score depends little on who runs it. */
export function shellEnvironment(env: Environment, inUsersFolder: boolean): Environment {
  const named = env.PAWL_SHELL_ENV?.split(/[\s,]+/) ?? []
  const inherited = inUsersFolder
    ? [...FOR_A_FOLDER, ...named].filter((name) => name !== 'PATH' && env[name] !== undefined)
    : []
  return {
    PATH: [env.PATH ?? '/usr/local/bin:/usr/bin:/bin', ...ripgrepFolder()].join(':'),
    HOME: '/tmp',
    LANG: 'C.UTF-8',
    TERM: 'dumb',
    PAGER: 'cat',
    ...Object.fromEntries(inherited.map((name) => [name, env[name]])),
  }
}
