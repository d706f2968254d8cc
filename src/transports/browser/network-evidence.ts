// What an attempt's outcome says of the requests that were blocked, and of where its pages came from.
import type { AttemptRequest, Outcome } from '../../engine/transport.js';
import type { BrowserSession } from './session.js';

function adviseOnHosts({ hosts, rules }: BrowserSession['browser'], { subAgent }: AttemptRequest): string | undefined {
  if (rules.missingHosts.size === 0) return undefined;
  const line = `hosts: [${[...hosts, ...rules.missingHosts].map((host) => JSON.stringify(host)).join(', ')}]`;
  const place = subAgent && subAgent.author !== 'catalog' ? "the job's `allow`" : "the route's `browser`";
  return `If the page needs the hosts that were blocked, put this in ${place}: ${line}`;
}

export function addNetworkEvidence(outcome: Outcome, request: AttemptRequest, { browser }: BrowserSession): Outcome {
  const notes = [...(outcome.notes ?? []), ...browser.rules.blockedOnSite];
  const fromPrivateHost = browser.connector.hasReachedPrivateHost;
  return { ...outcome, notes, fromPrivateHost, remedy: adviseOnHosts(browser, request) };
}
