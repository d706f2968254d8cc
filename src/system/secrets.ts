// Resolves an account's `secret` at the moment it is needed, and lets one process at a time change it.

import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseSecretFields } from '../base/credentials.js';
import { BywayError } from '../base/errors.js';
import { own, sha256 } from '../base/json.js';
import type { HeldSecret, Secrets } from '../engine/ports.js';
import { holdSecretFile, locateFile, readSecretFile } from './secret-file.js';
import { type Lock, SecretsManager } from './secrets-manager.js';

const lockOnThisMachine: Lock = async (name, signal) => {
  const { lockFile } = await import('./file-lock.js');
  return lockFile(join(tmpdir(), `byway-${process.getuid?.()}-${sha256(name).slice(0, 16)}.lock`), signal);
};

function parseReference(reference: string): { kind: string; name: string; field?: string } {
  const colon = reference.indexOf(':');
  const [kind, name] = [reference.slice(0, colon), reference.slice(colon + 1)];
  const hash = kind === 'secretsmanager' ? name.indexOf('#') : -1;
  return hash < 0 ? { kind, name } : { kind, name: name.slice(0, hash), field: name.slice(hash + 1) };
}

/** A secret that is no JSON object has no fields, so a field of it is missing. */
function readField(secret: string | undefined, field: string): string | undefined {
  const value = own(parseSecretFields(secret ?? '') ?? {}, field) ?? undefined;
  // A number this long has lost digits, and would be the wrong secret.
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return undefined;
  return typeof value === 'string' || value === undefined ? value : JSON.stringify(value);
}

function takeValue(secret: string | undefined, field: string | undefined): string | undefined {
  const value = field === undefined ? secret : readField(secret, field);
  // Editors and `echo` add a line end that is no part of the secret.
  return value?.trim() ? value.replace(/[\r\n]+$/, '') : undefined;
}

async function writeField(whole: HeldSecret, field: string, value: string): Promise<void> {
  const fields = parseSecretFields(whole.value ?? '{}');
  if (!fields) throw new BywayError('forbidden', `the secret is no JSON object, so it can have no field ${field}`);
  await whole.write(JSON.stringify({ ...fields, [field]: value }));
}

/** `lock` guards the secrets in Secrets Manager. A file has a lock beside it. */
export function createSecrets(
  env: Readonly<Record<string, string | undefined>> = process.env,
  lock = lockOnThisMachine,
): Secrets {
  const manager = new SecretsManager(lock);
  return {
    async resolve(reference, dir) {
      const { kind, name, field } = parseReference(reference);
      if (kind === 'env') return takeValue(own(env, name), field);
      return takeValue(await (kind === 'file' ? readSecretFile(locateFile(name, dir)) : manager.read(name)), field);
    },
    async hold(reference, dir, signal) {
      const { kind, name, field } = parseReference(reference);
      if (kind === 'env') throw new BywayError('forbidden', `cannot write ${reference}, which is a variable`);
      const whole = await (kind === 'file'
        ? holdSecretFile(locateFile(name, dir), signal)
        : manager.hold(name, signal));
      const write = (value: string) => (field === undefined ? whole.write(value) : writeField(whole, field, value));
      const { readAgain } = whole;
      const readFieldAgain = readAgain && (async () => takeValue(await readAgain(), field));
      return { ...whole, value: takeValue(whole.value, field), readAgain: readFieldAgain, write };
    },
  };
}
