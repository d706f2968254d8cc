// What the command says of a guarded call.
import { expect, test } from 'vitest';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { open, payments, reportOf } from './support.js';

test('a receipt says that the program must call again, and advises only what a guarded call can do', async () => {
  const home = folder();
  const tools = (await open({ home })).guard({ refund: payments().refund }, { refund: { approve: true } });
  async function answer(order: string, choice: string) {
    const { receipt, message } = await reportOf(tools.refund({ order }));
    expect(message).toContain(`byway show ${receipt.id} --home '${home}'`);
    return (await byway(['answer', receipt.id, choice, '--home', home], { cwd: home })).stdout;
  }
  expect((await answer('A', 'deny')).match(/byway retry .*/g)).toEqual([expect.not.stringContaining('--job')]);
  expect(await answer('B', 'approve')).toContain('it goes on at the next equal call');
});
