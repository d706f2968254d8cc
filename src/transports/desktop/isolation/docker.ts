// On macOS and Windows: the desktop's own image, in a container for each attempt.
import { randomBytes } from 'node:crypto';
import { findProgram, runProcess, startProcess } from '../../../system/process.js';
import { execWithAccount } from './account.js';
import { type Isolation, type IsolationOptions, SHELL } from './isolation.js';

const imageName = (): string => process.env.BYWAY_DESKTOP_IMAGE || 'byway-desktop';

/** The end of stdin, which comes when Byway dies, ends the container even while a command runs. */
const UNTIL_INPUT_ENDS = `${execWithAccount('/tmp')} < <(cat; kill -KILL $$)`;

/** Unless they are set, the client fills these from its config.json, where a proxy's address may hold a password. */
const NO_PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'FTP_PROXY', 'ALL_PROXY']
  .flatMap((name) => [name, name.toLowerCase()])
  .map((name) => `--env=${name}=`);

export function dockerArguments({ folder, network, memoryMb, deadline }: IsolationOptions, name: string): string[] {
  const seconds = Math.max(0.001, (deadline - Date.now()) / 1000).toFixed(3);
  const user = `${process.getuid?.() ?? 1000}:${process.getgid?.() ?? 1000}`;
  return [
    ...['run', '--rm', '--interactive', '--init', '--pull=never', `--name=${name}`, `--user=${user}`],
    ...[`--network=${network ? 'bridge' : 'none'}`, '--cap-drop=ALL', '--security-opt=no-new-privileges'],
    ...['--read-only', '--tmpfs=/tmp:exec', '--pids-limit=1024', '--log-driver=none'],
    // The second counts memory and swap together, so there is no swap.
    ...[`--memory=${memoryMb}m`, `--memory-swap=${memoryMb}m`],
    // --mount reads its value as a line of CSV.
    `--mount=type=bind,"source=${folder.replaceAll('"', '""')}",target=/files`,
    ...NO_PROXIES,
    ...['--workdir=/files', '--entrypoint=timeout', imageName()],
    ...['--signal=KILL', seconds, ...SHELL, '-c', UNTIL_INPUT_ENDS],
  ];
}

/** What the client needs to find its engine. None of it enters the container. */
function clientEnvironment(): Record<string, string> {
  const kept = /^(PATH|PATHEXT|HOME|USERPROFILE|SYSTEMROOT|APPDATA|PROGRAMDATA|XDG_RUNTIME_DIR|DOCKER_\w+)$/i;
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = '']) => (kept.test(name) ? [[name, value]] : [])),
  );
}

const advice = (): string =>
  `start Docker, and build the image once with: docker build --target sandbox --tag ${imageName()} ` +
  'node_modules/byway/containers/desktop';

export const docker: Isolation = {
  name: 'docker',

  missing: () =>
    findProgram('docker')
      ? undefined
      : `here the desktop runs under Docker, which is missing; install it (https://docs.docker.com/get-docker/), ${advice()}`,

  async start(options) {
    const name = `byway-desktop-${randomBytes(6).toString('hex')}`;
    const client = { cwd: options.folder, env: clientEnvironment() };
    const command = ['docker', ...dockerArguments(options, name)];
    const { child, end } = await startProcess({ ...client, command, deadline: options.deadline });
    // With `--since`, an event that came before this client was ready is given too.
    const filters = ['--since=1', `--filter=container=${name}`, '--filter=event=oom'];
    const events = await startProcess({
      ...client,
      command: ['docker', 'events', ...filters],
      deadline: options.deadline,
    }).catch(async (error) => {
      await end();
      throw error;
    });
    const overLimit = new Promise<void>((resolve) => events.child.stdout?.once('data', () => resolve()));
    return {
      child,
      files: '/files',
      root: `/tmp/${name}`,
      advice: advice(),
      watchMemory: () => overLimit,
      async end() {
        // The client goes first, or it could still create the container after its removal.
        await Promise.all([end(), events.end()]);
        const removal = { ...client, command: ['docker', 'rm', '--force', name], deadline: Date.now() + 20_000 };
        await runProcess(removal).catch(() => {});
      },
    };
  },
};
