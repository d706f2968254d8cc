// A person's login as the account's secret keeps it. The access token is there too, so all processes share one.
import * as z from 'zod';
import { parseSecretFields } from '../../../base/credentials.js';
import { findRenewalTime, type Tokens } from './token-endpoint.js';

/** For a provider that names no lifetime, as Salesforce does. A token that ends sooner is renewed when it is refused. */
const USUAL_LIFE_MS = 3_600_000;

const storedLoginSchema = z.object({
  refreshToken: z.string().optional(),
  accessToken: z.string().optional(),
  /** Tells one renewal from the next, since a provider may give the same access token again. */
  issuedAt: z.number().default(0),
  /** Missing for a token that cannot be renewed and has no known end. */
  renewAt: z.number().optional(),
  /** It took the place of a token that was refused before its time. */
  followsRefusal: z.boolean().optional(),
});
export type StoredLogin = z.output<typeof storedLoginSchema>;

/** Plain text is a refresh token that was got by other means. Undefined if the secret holds no login. */
export function parseLogin(secret: string | undefined): StoredLogin | undefined {
  if (secret === undefined) return undefined;
  if (!secret.trimStart().startsWith('{')) return { refreshToken: secret.trim(), issuedAt: 0 };
  const login = storedLoginSchema.safeParse(parseSecretFields(secret)).data;
  return (login?.refreshToken ?? login?.accessToken) ? login : undefined;
}

/** A provider that does not rotate gives no new refresh token, and the `earlier` one stays good. */
export function toLogin(tokens: Tokens, askedAt: number, earlier?: string): StoredLogin {
  const refreshToken = tokens.refreshToken ?? earlier;
  const lifeMs = tokens.lifeMs ?? (refreshToken === undefined ? undefined : USUAL_LIFE_MS);
  const renewAt = lifeMs === undefined ? undefined : Math.floor(findRenewalTime(askedAt, lifeMs));
  return { refreshToken, accessToken: tokens.accessToken, issuedAt: askedAt, renewAt };
}
