// On Fargate, which gives no namespaces: a user of its own for each attempt, an empty environment and a seccomp filter.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { chmodSync, chownSync, existsSync, lchownSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import { makeScratch } from '../../../system/scratch.js';
import { NoSandbox } from '../error.js';
import { execWithAccount } from './account.js';
import { type Isolation, SANDBOX_PATH, SHELL } from './isolation.js';
import { watchProcessMemory } from './memory.js';
import { DISPLAY_PROGRAMS, describeMissingPrograms, INSTALL } from './packages.js';
import { ARCHITECTURES, noNetworkFilter } from './seccomp.js';

/**
 * Stays root while its child becomes the sandbox's user. It adopts whatever the sandbox orphans, and when it is told
 * to, when Byway dies or at the deadline, kills its children until it has none. Node cannot call prctl; Perl can, and
 * is part of every Debian.
 */
const SUPERVISOR = String.raw`
use strict;
my ($prctl, $id, $parent, $seconds, $filter, @command) = @ARGV;
sub prctl { syscall($prctl + 0, @_, (0) x (5 - @_)) == 0 or die "prctl $_[0]: $!\n" }
my $over;
$SIG{$_} = sub { $over = 1 } for qw(TERM INT HUP);
$SIG{CHLD} = sub {};
prctl(1, 15);    # PR_SET_PDEATHSIG
prctl(36, 1);    # PR_SET_CHILD_SUBREAPER
exit 1 if getppid != $parent;
my $shell = fork // die "fork: $!\n";
unless ($shell) {
  $) = "$id $id"; $( = $id; $< = $> = $id;
  die "cannot become user $id\n" unless $< == $id && $> == $id && "$( $)" =~ /^($id ?)+$/;
  prctl(38, 1);  # PR_SET_NO_NEW_PRIVS
  my $program = pack 'H*', $filter;
  prctl(22, 2, pack('S x6 P', length($program) / 8, $program)) if $filter;  # PR_SET_SECCOMP
  exec @command or die "$command[0]: $!\n";
}
sub now { open my $clock, '<', '/proc/uptime'; (split ' ', <$clock>)[0] }
my $end = now() + $seconds;
until ($over or (my $left = $end - now()) <= 0) {
  while ((my $ended = waitpid -1, 1) > 0) { $over = 1 if $ended == $shell }
  select undef, undef, undef, $left < 0.2 ? $left : 0.2 unless $over;
}
until (waitpid(-1, 1) < 0) {
  opendir my $all, '/proc';
  for my $pid (grep /^\d+$/, readdir $all) {
    open my $stat, '<', "/proc/$pid/stat" or next;
    kill 'KILL', $pid if join('', <$stat>) =~ /.*\) . (\d+)/s && $1 == $$;
  }
  select undef, undef, undef, 0.005;
}
system 'find', '/tmp', '/var/tmp', '/dev/shm', '/run/lock', '-mindepth', 1, '-maxdepth', 1, '-uid', $id,
  '!', '-name', 'byway-*', '-exec', 'rm', '-rf', '--', '{}', '+';
`;

/**
 * The user gets the folder through its group. As its owner, it could swap the folder for a link, and Byway would
 * collect the job's files as root from wherever that leads.
 */
function shareFolder(folder: string, id: number): void {
  for (const name of readdirSync(folder)) lchownSync(join(folder, name), id, id);
  chownSync(folder, 0, id);
  chmodSync(folder, 0o770);
}

const hasNssWrapper = (): boolean =>
  ['lib/x86_64-linux-gnu', 'lib/aarch64-linux-gnu', 'lib64', 'lib'].some((folder) =>
    existsSync(`/usr/${folder}/libnss_wrapper.so`),
  );

const taken = new Set<number>();

/** An id that no account, no process and no other attempt has. */
function findFreeUserId(): number {
  const accounts = readFileSync('/etc/passwd', 'utf8') + readFileSync('/etc/group', 'utf8');
  const owners = ['/proc', '/tmp'].flatMap((folder) =>
    readdirSync(folder).map((name) => lstatSync(join(folder, name), { throwIfNoEntry: false })?.uid),
  );
  for (;;) {
    const id = randomInt(20_000, 60_000);
    if (!taken.has(id) && !owners.includes(id) && !accounts.includes(`:${id}:`)) return id;
  }
}

export const separateUser: Isolation = {
  name: 'user',

  missing(display) {
    if (process.platform !== 'linux' || process.getuid?.() !== 0 || !ARCHITECTURES[process.arch]) {
      return 'BYWAY_DESKTOP_ISOLATION=user needs root on 64-bit Linux, to become another user; unset it to use bubblewrap';
    }
    if (!hasNssWrapper()) return `the desktop needs libnss-wrapper; install with: ${INSTALL}`;
    return describeMissingPrograms(['perl', ...(display ? DISPLAY_PROGRAMS : [])]);
  },

  async start({ folder, network, memoryMb, deadline }) {
    const architecture = ARCHITECTURES[process.arch];
    if (!architecture) throw new NoSandbox(`there is no seccomp filter for ${process.arch}`);
    const scratch = await makeScratch('desktop-');
    const id = findFreeUserId();
    taken.add(id);
    chownSync(scratch.path, id, id);
    shareFolder(folder, id);
    const shell = [...SHELL, '-c', execWithAccount(scratch.path)];
    const seconds = Math.max(0, deadline - Date.now()) / 1000;
    const settings = [architecture.prctl, id, process.pid, seconds, network ? '' : noNetworkFilter(architecture)];
    const child = spawn('perl', ['-e', SUPERVISOR, '--', ...settings.map(String), ...shell], {
      cwd: '/',
      env: { PATH: SANDBOX_PATH },
      detached: true,
    });
    const exited = new Promise((done) => child.on('exit', done).on('error', done));
    return {
      child,
      files: folder,
      root: scratch.path,
      advice: 'every user must be able to enter TMPDIR, and root must be allowed to change its user id',
      watchMemory: () => watchProcessMemory(child, memoryMb),
      async end() {
        child.kill('SIGTERM');
        await exited;
        // Another attempt may be given the same id.
        await chmod(folder, 0o700).catch(() => {});
        await scratch.remove();
        taken.delete(id);
      },
    };
  },
};
