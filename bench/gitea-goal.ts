// npm run build && npx tsx bench/gitea-goal.ts --url http://127.0.0.1:PORT [--api converse|openai] [--id MODEL]
// Lets a model on this machine sign in to a real Gitea and create an issue with a label. It approves the write itself.
import '../test/support/offline.js';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { isLoopback, parseWebUrl } from '../src/base/hosts.js';
import { makeScratch } from '../src/system/scratch.js';
import { addUser, listIssues, prepareIssueGoal } from '../test/sign-in/gitea.js';
import { byway } from '../test/support/command.js';
import { startGitea } from '../test/support/gitea.js';

const { values } = parseArgs({
  options: {
    url: { type: 'string', default: '' },
    api: { type: 'string', default: 'converse' },
    id: { type: 'string', default: 'local' },
  },
});
const endpoint = parseWebUrl(values.url);
if (!endpoint || !isLoopback(endpoint) || !['converse', 'openai'].includes(values.api)) {
  console.error('usage: gitea-goal.ts --url http://127.0.0.1:PORT [--api converse|openai] [--id MODEL]');
  process.exit(2);
}
const compatible = { baseUrl: values.url, id: values.id, usdPerMTok: { input: 0, output: 0 } };
const planner = values.api === 'openai' ? compatible : {};

const [gitea, scratch] = await Promise.all([startGitea(), makeScratch()]);
try {
  const goal = await prepareIssueGoal(gitea);
  const { account, env } = await addUser(gitea, 'ada');
  const cwd = scratch.path;
  await writeFile(join(cwd, 'byway.yaml'), JSON.stringify({ accounts: { gitea: account }, models: { planner } }));
  await writeFile(join(cwd, 'goal.yaml'), JSON.stringify({ ...goal, budget: { usd: 5, seconds: 3600 } }));
  const options = { cwd, env: { ...env, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: values.url } };
  const run = async (...args: string[]) => (await byway([...args, '--json', '--home', 'home'], options)).json;
  let receipt = await run('run', 'goal.yaml');
  while (receipt.waiting?.choices.includes('approve')) receipt = await run('answer', receipt.id, 'approve');
  const issues = await listIssues(gitea);
  console.log(JSON.stringify({ receipt, issues }, null, 2));
  const isRight = isDeepStrictEqual(issues, [{ title: goal.params.title, by: 'ada', labels: [goal.params.label] }]);
  process.exitCode = receipt.status === 'succeeded' && isRight ? 0 : 1;
} finally {
  await Promise.all([gitea.stop(), scratch.remove()]);
}
