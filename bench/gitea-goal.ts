// npx tsx bench/gitea-goal.ts --url http://127.0.0.1:PORT [--api converse|openai] [--id MODEL]
// Lets a model on this machine sign in to a real Gitea and create an issue with a label. It approves the write itself.
import '../test/support/offline.js';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { isLoopback, parseWebUrl } from '../src/base/hosts.js';
import { catalogFrom } from '../src/catalog/open.js';
import { jobFrom } from '../src/load/load-job.js';
import { openEmbedded } from '../src/runners/local/embedded.js';
import { makeScratch } from '../src/system/scratch.js';
import { addUser, listIssues, prepareIssueGoal } from '../test/sign-in/gitea.js';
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
  Object.assign(process.env, env, { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: values.url });
  const catalog = await catalogFrom({ accounts: { gitea: account }, models: { planner } }, scratch.path);
  const service = await openEmbedded({ home: scratch.path, catalog });
  const job = await jobFrom({ ...goal, budget: { usd: 5, seconds: 3600 } }, catalog);
  const { id } = (await service.submit({ job })).receipt;
  let receipt = await service.follow(id);
  while (receipt.waiting?.choices.includes('approve')) {
    await service.answer(id, { choice: 'approve', by: 'bench' });
    receipt = await service.follow(id);
  }
  await service.close();
  const issues = await listIssues(gitea);
  console.log(JSON.stringify({ receipt, issues }, null, 2));
  const isRight = isDeepStrictEqual(issues, [{ title: goal.params.title, by: 'ada', labels: [goal.params.label] }]);
  process.exitCode = receipt.status === 'succeeded' && isRight ? 0 : 1;
} finally {
  await Promise.all([gitea.stop(), scratch.remove()]);
}
