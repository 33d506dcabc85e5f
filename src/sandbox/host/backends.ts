import { execFile } from 'node:child_process'
import { homedir } from 'node:os'
import { promisify } from 'node:util'
import { messageOf, PawlError, systemCodeOf } from '../../kernel/errors.js'
import { assembleWorkspace, SCRATCH_ROOT } from '../assemble.js'
import { confinedFiles } from '../files.js'
import { hiddenInside, isWithin, realFolder } from '../paths.js'
import type { Access, Backend, Files, Workspace, WorkspaceOptions } from '../workspace.js'
import { deleteScratch, hostDisk, makeScratch, restoreScratch } from './disk.js'
import { type Environment, shellEnvironment } from './environment.js'
import { argumentsOf, mountsOf, type View } from './mounts.js'
import { HostShell } from './shell.js'
import { openStandIn } from './stand-in.js'

function isolationArguments(network: boolean): string[] {
  return [
    ...['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session'],
    // Root would otherwise keep the power to undo the mounts.
    ...(process.getuid?.() === 0 ? ['--unshare-user', '--cap-drop', 'ALL'] : []),
    ...(network ? [] : ['--unshare-net']),
  ]
}

async function probeBubblewrap(env: Environment): Promise<string | undefined> {
  const args = [...isolationArguments(false), '--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev', 'true']
  try {
    await promisify(execFile)('bwrap', args, { env: shellEnvironment(env, false), timeout: 30_000 })
    return undefined
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return 'bubblewrap is not installed. On Linux, add the package "bubblewrap".'
    const said = (error as { stderr?: string }).stderr?.trim() || messageOf(error)
    return `bubblewrap is installed but cannot start (${said}). Allow unprivileged user namespaces.`
  }
}

function programsOf(env: Environment): Pick<View, 'searchPath' | 'home'> {
  return { searchPath: shellEnvironment(env, false).PATH ?? '', home: env.HOME ?? homedir() }
}

async function open(backend: 'bubblewrap' | 'none', env: Environment, options: WorkspaceOptions): Promise<Workspace> {
  const scratch = options.folder === undefined
  const folder = options.folder === undefined ? await makeScratch() : await realFolder(options.folder)
  const root = scratch && backend === 'bubblewrap' ? SCRATCH_ROOT : folder
  const hidden = scratch ? [] : await hiddenInside(folder, options.hidden)
  // Pawl's own environment, with its keys, is in /proc.
  const hiddenOnHost = scratch ? [] : await hiddenInside('/', [...options.hidden, '/proc', '/dev'])
  const shellEnv = shellEnvironment(env, !scratch)

  function filesWith(access: Access): Files {
    if (access !== 'full' || scratch)
      return confinedFiles({ disk: hostDisk(folder, root), root, hidden, readOnly: access === 'read-only' })
    const apart = hiddenOnHost.filter((path) => !isWithin(path, folder))
    return confinedFiles({ disk: hostDisk('/', '/'), root: '/', start: folder, hidden: apart })
  }

  function bubblewrapCommand(access: Access, network: boolean): string[] {
    const view = { ...options, folder, root, access, wholeHost: !scratch, ...programsOf(env) }
    const mounts = argumentsOf(mountsOf(view))
    return ['bwrap', ...isolationArguments(network), ...mounts, '--chdir', root, '--']
  }

  return assembleWorkspace({
    backend,
    root,
    access: options.access,
    network: options.network,
    filesWith,
    // bubblewrap itself gets the short environment, because its own is readable inside as /proc/1/environ.
    async startShell(access, network) {
      if (backend === 'none' && access === 'read-only')
        throw new PawlError('input', 'A shell cannot be made read-only without a sandbox.')
      if (scratch) await restoreScratch(folder)
      return backend === 'bubblewrap'
        ? new HostShell({ wrapper: bubblewrapCommand(access, network), cwd: '/', env: shellEnv })
        : new HostShell({ wrapper: [], cwd: folder, env: shellEnv })
    },
    discard: scratch ? () => deleteScratch(folder) : undefined,
  })
}

export function bubblewrapBackend(env: Environment): Backend {
  let probe: Promise<string | undefined> | undefined
  return {
    name: 'bubblewrap',
    problem: () => (probe ??= probeBubblewrap(env)),
    async open(options) {
      if (!options.standIn) return open('bubblewrap', env, options)
      const host = { ...programsOf(env), env: shellEnvironment(env, false), isolation: isolationArguments }
      return openStandIn({ ...host, lent: options.lent }, options.standIn, options)
    },
  }
}

export function unconfinedBackend(env: Environment): Backend {
  return { name: 'none', problem: async () => undefined, open: (options) => open('none', env, options) }
}
