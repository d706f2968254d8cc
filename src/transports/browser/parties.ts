// Whose host a request goes to: the site's own, or one that only counts visits or shows advertisements.
import thirdParties from 'third-party-web/nostats-subset.js';
import { hostAllowed } from '../../base/hosts.js';

const TRACKING = ['analytics', 'ad'];

/** An address such as 10.0.0.1 has no domain. */
function findDomain(host: string): string | undefined {
  return /[a-z]\.?(:\d+)?\/?$/i.test(host) ? thirdParties.getRootDomain(host.toLowerCase()) : undefined;
}

/** `named` are the route's hosts and the account's. Another name under one of their domains is the site's too. */
export function isSiteItself(url: string, named: readonly string[]): boolean {
  if (hostAllowed(url, named)) return true;
  const domain = URL.canParse(url) && findDomain(new URL(url).hostname);
  return !!domain && named.some((entry) => findDomain(entry) === domain);
}

/** The list has whole companies, such as Salesforce, whose other hosts do real work for their own sites. */
export function isTracker(url: string, named: readonly string[]): boolean {
  const company = URL.canParse(url) ? thirdParties.getEntity(new URL(url).hostname) : undefined;
  if (!company || !TRACKING.includes(company.category) || isSiteItself(url, named)) return false;
  return !named.some((entry) => thirdParties.getEntity(entry.toLowerCase()) === company);
}
