import { onTestFinished } from 'vitest';
import { type SessionOptions, session } from '../../dist/index.js';
import { folder } from '../support/folder.js';

export async function openSession(options: Partial<SessionOptions> = {}) {
  const work = await session({ key: 'chat', home: folder(), ...options });
  onTestFinished(() => work.close());
  return work;
}
