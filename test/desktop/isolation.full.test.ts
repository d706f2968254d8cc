import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { chooseIsolation } from '../../src/transports/desktop/isolation/choose.js';
import { dockerArguments } from '../../src/transports/desktop/isolation/docker.js';
import { INSTALL } from '../../src/transports/desktop/isolation/packages.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';
import { leftIn, processesIn, rowsOf, runRecipe, startRecipe } from './support.js';

const isRoot = process.getuid?.() === 0;
const patiently = { timeout: 60_000, interval: 200 };
const bash = (script: string) => ({ run: ['bash', '-c', script] });
const OVER_LIMIT = expect.stringContaining('more memory than its limit of 100 MB (`desktop.memoryMb`)');

describe.each(isRoot ? ['bubblewrap', 'user'] : ['bubblewrap'])('isolated by %s', (mode) => {
  const env = { BYWAY_DESKTOP_ISOLATION: mode };

  test("a program finds no secret and none of the user's files", async () => {
    const mine = folder({ 'diary.txt': 'private-words' });
    const look = `env; cat /proc/[0-9]*/environ ${mine}/diary.txt 2>/dev/null | tr '\\0' ' '; test -r /etc/shadow && echo readable-shadow; true`;
    const { json } = await runRecipe([bash(look)], { env: { ...env, SOME_TOKEN: 'private-token' } });
    expect(json.output).toContain('BYWAY_FILES=');
    expect(json.output).not.toMatch(/private-|AWS_|readable-shadow/);
  });

  test("a program cannot put a link in the place of the job's folder", async () => {
    const mine = folder({ 'diary.txt': 'private-words' });
    // Like /tmp, where anyone may make a name, and rename one that is theirs.
    const shared = folder();
    chmodSync(shared, 0o1777);
    const swap = `mv "$BYWAY_FILES" "$BYWAY_FILES-old" && ln -s ${mine} "$BYWAY_FILES" || echo mine >diary.txt`;
    const step = { files: [{ name: 'diary.txt' }] };
    const { json } = await runRecipe([bash(swap)], { env: { ...env, TMPDIR: shared }, step });
    expect(json.artifacts.map(({ path }: { path: string }) => readFileSync(path, 'utf8'))).toEqual(['mine\n']);
  });

  test('it reaches a server only as a write with network: true', async () => {
    const server = await serve(() => ({}));
    const ask = bash(
      `exec 3<>/dev/tcp/${server.host.replace(':', '/')} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && head -c 12 <&3`,
    );
    const write = { env, route: { effect: 'write' }, step: { effect: 'write' } };
    expect((await runRecipe([ask], write)).json.failure.message).toMatch(/Connection refused|Permission denied/);
    expect(server.requests).toHaveLength(0);
    expect((await runRecipe([ask], { ...write, desktop: { network: true } })).json.output).toBe('HTTP/1.1 200');
  });

  test('its programs share a limit on memory, which the failure names', async () => {
    // Each `tail` holds one line of 40 MB, which it cannot print, as nothing reads it.
    const hold = 'head -c 40M /dev/zero | setsid tail -n 1 | sleep 600 &';
    const setting = { env, desktop: { memoryMb: 100 } };
    const one = await runRecipe([{ run: ['bash', '-c', hold, '--headless'] }, { wait: 0.5 }], setting);
    expect(one.code, one.stderr).toBe(0);
    const three = startRecipe([{ run: ['bash', '-c', hold.repeat(3), '--headless'] }, { wait: 600 }], setting);
    expect((await three.done).json.failure).toEqual({ class: 'route_unavailable', message: OVER_LIMIT });
    expect(leftIn(three.tmp)).toEqual([]);
  });

  test('Calc takes keys and saves', async () => {
    const recipe = [{ launch: ['soffice', '--calc'] }, { waitWindow: 'Calc' }, { type: 'né\t2\n' }, { key: 'ctrl+s' }];
    const run = startRecipe([...recipe, { waitWindow: 'Save' }, { key: 'ctrl+a' }, { type: 'a.ods\n' }], {
      env,
      step: { files: [{ name: 'a.ods' }] },
    });
    const { code, json, stderr } = await run.done;
    expect(code, stderr).toBe(0);
    expect(await rowsOf(json.artifacts[0].path)).toEqual([['né', 2]]);
    expect(leftIn(run.tmp)).toEqual([]);
  });

  test('twenty attempts, four at a time, each have a display and a home of their own, and leave nothing', async () => {
    const recipe = [
      bash('setsid -f sleep 600; touch ~/mine; echo $DISPLAY $HOME $(ls "$TMPDIR"/../../*/home/mine | wc -l)'),
    ];
    const each = Array.from({ length: 20 }, (_, index) => index);
    const run = startRecipe(recipe, { env, step: { each, concurrency: 4 } });
    const { code, json, stderr } = await run.done;
    expect(code, stderr).toBe(0);
    const seen: string[][] = json.steps.map(({ output }: { output: string }) => output.trim().split(' '));
    expect(new Set(seen.map(([, home]) => home)).size).toBe(20);
    expect(seen.map(([display, , homes]) => [/^:\d+$/.test(display), homes])).toEqual(each.map(() => [true, '1']));
    expect(leftIn(run.tmp)).toEqual([]);
  });

  test.each(['timeout', 'cancel', 'SIGKILL'])('nothing is left after %s', async (ending) => {
    const route = { timeoutSeconds: ending === 'timeout' ? 6 : 600 };
    const run = startRecipe([{ launch: ['xterm'] }, bash('setsid -f sleep 600; exec tail -f /dev/null')], {
      env,
      route,
    });
    await expect.poll(() => processesIn(run.tmp), patiently).toContain(ending === 'timeout' ? 'Xvfb' : 'tail');
    if (ending === 'SIGKILL') run.child.kill('SIGKILL');
    if (ending === 'cancel') await byway(['cancel', (await byway(['list', '--json'], run)).json[0].id], run);
    const done = await run.done;
    if (ending === 'timeout') expect(done.json.steps[0].attempts[0].failure.class).toBe('transient');
    if (ending === 'cancel') expect(done.json.status).toBe('cancelled');
    await expect.poll(() => leftIn(run.tmp), patiently).toEqual([]);
  });
});

test.each(['/tmp', '/dev/shm', '/etc'])(
  "a file in bubblewrap's %s counts as the memory that it takes",
  async (place) => {
    const fill = { run: ['bash', '-c', `head -c 120M /dev/zero >${place}/large`, '--headless'] };
    const { json } = await runRecipe([fill, { wait: 600 }], { desktop: { memoryMb: 100 } });
    expect(json.failure.message).toEqual(OVER_LIMIT);
  },
);

test('with no isolation to be had, the route is unavailable, and both it and doctor say what to install', async () => {
  const env = { PATH: folder() };
  const run = startRecipe([{ run: ['true'] }], { env });
  const advice = expect.stringContaining('apt-get install --no-install-recommends bubblewrap');
  expect((await run.done).json.failure).toEqual({ class: 'route_unavailable', message: advice });
  expect(await byway(['doctor'], { cwd: run.cwd, env })).toMatchObject({ code: 1, stdout: advice });
  expect((await byway(['doctor'], run)).stdout).toContain('isolated by bubblewrap');
});

test("the advice installs the image's packages", () => {
  const packages = readFileSync(join(import.meta.dirname, '../../containers/desktop/packages.txt'), 'utf8');
  expect(INSTALL.split(' ').slice(4)).toEqual(packages.trim().split('\n'));
});

test("on macOS and Windows, Docker is given the job's folder and nothing else", () => {
  expect([chooseIsolation('darwin').name, chooseIsolation('win32').name]).toEqual(['docker', 'docker']);
  const options = {
    folder: '/Users/a, b/files',
    network: false,
    memoryMb: 300,
    deadline: Date.now() + 60_000,
    hidden: [],
  };
  const words = dockerArguments(options, 'one');
  expect(words).toEqual(expect.arrayContaining(['--rm', '--network=none', '--cap-drop=ALL', '--read-only']));
  expect(words).toEqual(expect.arrayContaining(['--memory=300m', '--memory-swap=300m']));
  expect(words.filter((word) => /^(--mount|--volume|--env|--privileged|-[ve]$)/.test(word))).toEqual([
    '--mount=type=bind,"source=/Users/a, b/files",target=/files',
    ...['HTTP', 'HTTPS', 'FTP', 'ALL'].flatMap((kind) => [
      `--env=${kind}_PROXY=`,
      `--env=${kind.toLowerCase()}_proxy=`,
    ]),
  ]);
  expect(dockerArguments({ ...options, network: true }, 'one')).toContain('--network=bridge');
});

/** Runs the container's command on this machine's programs, as a user who, like a Mac's, has no account there. */
const DOCKER_STAND_IN = String.raw`#!/bin/bash
[ "$1" = run ] || exit 0
until [ "$1" = byway-desktop ]; do shift; done; shift
exec bwrap --unshare-all --uid 50123 --gid 50123 --die-with-parent --ro-bind /usr /usr --ro-bind /etc /etc --ro-bind /var /var \
  --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp \
  --bind "$PWD" /files --chdir /files --clearenv --setenv PATH /usr/bin timeout "$@"
`;

test("the command that Docker is given runs LibreOffice, although the image does not know the machine's user", async () => {
  const bin = folder({ docker: DOCKER_STAND_IN });
  chmodSync(join(bin, 'docker'), 0o755);
  const recipe = [
    { writeCsv: { name: 'a.csv', rows: [['né', 2]] } },
    { run: ['soffice', '--headless', '--convert-to', 'ods', 'a.csv'], timeoutSeconds: 60 },
    { run: ['whoami'] },
  ];
  const env = { BYWAY_DESKTOP_ISOLATION: 'docker', PATH: `${bin}:/usr/bin:/bin` };
  const { json } = await runRecipe(recipe, { env, step: { files: [{ name: 'a.ods' }] } });
  expect(json.failure).toBeUndefined();
  expect([json.output, await rowsOf(json.artifacts[0].path)]).toEqual(['byway\n', [['né', 2]]]);
});

test('when Docker reports that it killed a program for its memory, the failure names the limit', async () => {
  const report = '[ "$1" = events ] && { until [ -e killed ]; do sleep 0.1; done; echo "container oom"; }\n';
  const bin = folder({ docker: DOCKER_STAND_IN.replace('\n', () => `\n${report}`) });
  chmodSync(join(bin, 'docker'), 0o755);
  const env = { BYWAY_DESKTOP_ISOLATION: 'docker', PATH: `${bin}:/usr/bin:/bin` };
  const killed = { run: ['bash', '-c', 'touch killed; kill -KILL $$', '--headless'] };
  const { json } = await runRecipe([killed], { env, desktop: { memoryMb: 100 } });
  expect(json.failure.message).toEqual(OVER_LIMIT);
});
