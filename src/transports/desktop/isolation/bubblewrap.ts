// On Linux: namespaces in which the system's programs can be read, and nothing of the user's exists.
import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { findProgram, startProcess } from '../../../system/process.js';
import { writeAccount } from './account.js';
import { type Isolation, type IsolationOptions, SANDBOX_PATH, SHELL } from './isolation.js';
import { watchProcessMemory } from './memory.js';
import { DISPLAY_PROGRAMS, describeMissingPrograms, INSTALL } from './packages.js';

/** /etc also holds keys and passwords, so only what the desktop's programs read is named. */
const SETTINGS = [
  ...['alternatives', 'fonts', 'gtk-2.0', 'gtk-3.0', 'ld.so.cache', 'libreoffice', 'localtime', 'mime.types'],
  ...['papersize', 'X11/app-defaults', 'xdg/libfm', 'xdg/openbox', 'xdg/pcmanfm'],
].map((name) => `/etc/${name}`);
const CACHES = ['/var/lib/libreoffice', '/var/cache/fontconfig'];
const NETWORK_SETTINGS = ['/etc/resolv.conf', '/etc/hosts', '/etc/ssl/certs', '/etc/pki/tls/certs'];
/** Where container images keep an application, and where hand-installed programs keep their settings. */
const PRIVATE_FOLDERS = ['/usr/src', '/usr/local/src', '/usr/local/etc', '/usr/local/var', '/usr/etc', '/usr/home'];
/** Folders that are never covered, since the system's programs are in them. */
const NEEDED = /^\/usr(\/local)?(\/(s?bin|lib\w*|share))?$/;

const START = `${writeAccount('/etc', '/tmp')}
[ -e /etc/hosts ] || echo '127.0.0.1 localhost desktop' >/etc/hosts; exec ${SHELL.join(' ')}`;

function mountSystemFolder(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return [];
  return stats.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

/** The folders under /usr that an empty one is laid over. */
function listCovered(hidden: string[]): string[] {
  const paths = [...PRIVATE_FOLDERS, ...hidden].filter((path) => existsSync(path)).map((path) => realpathSync(path));
  return [...new Set(paths)].filter((path) => path.startsWith('/usr/') && !NEEDED.test(path));
}

function bubblewrapArguments({ folder, network }: IsolationOptions, covered: string[]): string[] {
  const readable = [...SETTINGS, ...CACHES, ...(network ? NETWORK_SETTINGS : [])];
  return [
    ...['--unshare-all', ...(network ? ['--share-net'] : ['--hostname', 'desktop'])],
    // A terminal that finds itself root tries to change its groups, and gives up when it may not.
    ...['--unshare-user', '--uid', '1000', '--gid', '1000'],
    ...['--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['/usr', '/bin', '/sbin', '/lib', '/lib64'].flatMap(mountSystemFolder),
    ...covered.flatMap((path) => ['--tmpfs', path]),
    ...readable.flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp', '--bind', folder, '/files', '--chdir', '/files'],
    ...['--setenv', 'PATH', SANDBOX_PATH, ...SHELL, '-c', START],
  ];
}

export const bubblewrap: Isolation = {
  name: 'bubblewrap',

  missing(display) {
    if (!findProgram('bwrap'))
      return `the desktop runs only in isolation, and bubblewrap is missing; install with: ${INSTALL}`;
    return display ? describeMissingPrograms(DISPLAY_PROGRAMS) : undefined;
  },

  async start(options) {
    const covered = listCovered(options.hidden);
    // The sandbox can read the environment that bwrap itself was given, so that is empty too.
    const command = [findProgram('bwrap') ?? 'bwrap', ...bubblewrapArguments(options, covered)];
    const { child, end } = await startProcess({ command, cwd: '/', env: {}, deadline: options.deadline });
    return {
      child,
      files: '/files',
      root: `/tmp/desktop-${randomBytes(4).toString('hex')}`,
      advice:
        'bubblewrap needs user namespaces: allow them (on Ubuntu, with an AppArmor profile for bwrap), ' +
        'or set BYWAY_DESKTOP_ISOLATION=docker, or, as root in a container made for the purpose, BYWAY_DESKTOP_ISOLATION=user',
      watchMemory: () => watchProcessMemory(child, options.memoryMb, ['/', '/dev', '/tmp', ...covered]),
      end: async () => void (await end()),
    };
  },
};
