// A sample code host with made-up pull requests and issues. Version 1 of its API has been retired.
// Run it alone with `node examples/sample/service.mjs`.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';

const pulls = [
  [48, 'Retry uploads that time out', 'OPEN', false, '2026-03-12T09:41:00Z'],
  [47, 'Drop the old settings page', 'CLOSED', false, '2026-03-11T17:20:00Z'],
  [46, 'Add a dark theme', 'OPEN', true, '2026-03-11T14:05:00Z'],
  [45, 'Fix rounding in invoice totals', 'OPEN', false, '2026-03-10T08:30:00Z'],
  [44, 'Translate the help pages', 'OPEN', false, '2026-03-06T11:12:00Z'],
].map(([number, title, status, is_draft, updated_at]) => ({
  number,
  title,
  status,
  is_draft,
  updated_at,
  branch: `change-${number}`,
}));

const issues = [
  [51, 'Uploads stall on slow networks', 'ann', '2026-03-12T10:02:00Z'],
  [50, 'The invoice total is a cent off', 'bob', '2026-03-09T16:45:00Z'],
  [49, 'The help pages are only in English', 'cy', '2026-03-05T07:58:00Z'],
];

/** Version 3 has other names. In this young repository, each id equals the number, and every issue is pinned. */
function answerAboutIssues(pathname, hasVersion2) {
  if (pathname.startsWith('/v2/')) {
    const records = issues.map(([number, title, author, updated]) => ({ number, title, author, updated }));
    return hasVersion2 ? [200, records] : [410, { message: 'API v2 has been retired' }];
  }
  const data = issues.map(([number, subject, login, time]) => {
    return { id: number, number, subject, reporter: { login }, created_at: time, updated_at: time };
  });
  return [200, { data }];
}

function answer({ pathname, searchParams }, hasVersion2) {
  if (/^\/v[23]\/repos\/acme\/site\/issues(\/pinned)?$/.test(pathname)) return answerAboutIssues(pathname, hasVersion2);
  if (pathname.startsWith('/v1/')) return [410, { message: 'API v1 has been retired' }];
  if (!/^\/(v2|mirror)\/repos\/acme\/site\/pulls$/.test(pathname)) return [404, { message: 'no such repository' }];
  const status = searchParams.get('status') ?? 'OPEN';
  const size = Number(searchParams.get('per_page') ?? 30);
  return [200, { items: pulls.filter((pull) => pull.status === status).slice(0, size) }];
}

export async function startService(port) {
  let hasVersion2 = true;
  const server = createServer((request, response) => {
    const [status, body] = answer(new URL(request.url, 'http://127.0.0.1'), hasVersion2);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const retireVersion2 = () => {
    hasVersion2 = false;
  };
  return { server, retireVersion2, url: `http://127.0.0.1:${server.address().port}` };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { url } = await startService(7677);
  console.log(`The sample service is at ${url}. Ctrl-C stops it.`);
}
