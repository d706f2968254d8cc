import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../support/folder.js';

/** The file as LibreOffice saves it in the format `to`, which may name a filter after a colon. */
export function convert(name: string, bytes: Uint8Array | string, to: string, ...flags: string[]): Buffer {
  const cwd = folder({ [name]: bytes });
  const profile = `-env:UserInstallation=file://${cwd}/profile`;
  execFileSync('soffice', [profile, '--headless', ...flags, '--convert-to', to, '--outdir', 'out', name], {
    cwd,
    stdio: 'ignore',
  });
  return readFileSync(join(cwd, 'out', name.replace(/\w+$/, to.replace(/:.*/, ''))));
}
