// Signatures are checked by botocore, which shares no code with the signer.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { everythingIn } from '../secrets/support.js';
import { python } from '../support/aws/moto.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const KEYS = {
  AWS_ACCESS_KEY_ID: 'AKID',
  AWS_SECRET_ACCESS_KEY: 'made-up/secret+0123456789',
  AWS_SESSION_TOKEN: 'made-up-session-0123456789',
};
const NAME = "é (1)*'s! a+b=c/d";

function run(service: string, host: string, route: object, env: Record<string, string | undefined> = KEYS) {
  const accounts = { aws: { hosts: [host], auth: { sigv4: { service, region: 'eu-west-1' } } } };
  const shared = { id: 'r', does: 'call', account: 'aws', effect: 'read', priceUsd: 0, input: { name: 'string' } };
  const steps = [
    { id: 'file', save: { name: 'a.csv', rows: [['é']] } },
    { id: 'call', do: 'call', input: { name: NAME } },
  ];
  const cwd = folder({ 'byway.yaml': { accounts, routes: [{ ...shared, ...route }] }, 'job.json': { steps } });
  return byway(['run', 'job.json', '--json'], { cwd, env: { ...env, HOME: cwd } }).then((done) => ({ ...done, cwd }));
}

test.each([
  ['execute-api', '/items/{name}', { query: { b: ['2', '1'], a: '{% $input.name %}', none: '' } }],
  [
    'dynamodb',
    '/',
    { method: 'POST', headers: { 'X-Amz-Target': 'A.B', 'Content-Type': 'application/x-amz-json-1.0' } },
  ],
  ['sqs', '/', { method: 'POST', form: { Action: 'Send', text: '{% $input.name %}' } }],
  ['s3', '/bucket/a=1//{name}?acl', {}],
  ['lambda', '/', { method: 'POST', upload: { file: 'a.csv' } }],
])(
  'a request to %s has the signature that botocore gives it, and no credential is stored',
  async (service, path, http) => {
    const { url, host, requests } = await serve(({ headers }) => ({ headers }));
    const { code, cwd } = await run(service, host, { http: { url: url + path, ...http } });
    const [seen] = requests;
    const input = JSON.stringify({ ...seen, service, secret: KEYS.AWS_SECRET_ACCESS_KEY });
    const signature = execFileSync(python, [join(import.meta.dirname, 'verify-sigv4.py')], { input })
      .toString()
      .trim();
    expect([code, seen?.headers.authorization?.split('Signature=')[1]]).toEqual([0, signature]);
    expect(seen?.headers).toMatchObject({
      'x-amz-security-token': KEYS.AWS_SESSION_TOKEN,
      'x-amz-content-sha256': createHash('sha256').update(String(seen?.body)).digest('hex'),
    });
    const stored = everythingIn(join(cwd, '.byway'));
    for (const secret of [signature, KEYS.AWS_SESSION_TOKEN]) expect(stored).not.toContain(secret);
  },
);

test('nothing is signed outside `hosts`, and missing credentials are named', async () => {
  const other = await serve(() => ({}));
  const { url, host, requests } = await serve((_, response) => response.writeHead(302, { location: other.url }).end());
  expect((await run('s3', host, { http: { url: other.url } })).stdout).toContain("not in the account's `hosts`");
  expect((await run('s3', host, { mcp: { url, tool: 't' } })).stdout).toContain('only the requests of an `http` route');
  const none = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
  expect((await run('s3', host, { http: { url } }, none)).stdout).toContain('sigv4 needs AWS credentials');
  expect([requests, other.requests]).toEqual([[], []]);
  expect((await run('s3', host, { http: { url } })).code).toBe(0);
  expect(Object.keys(other.requests[0]?.headers ?? {}).filter((name) => /^(authorization|x-amz)/.test(name))).toEqual(
    [],
  );
});
