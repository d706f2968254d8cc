// The screen of one route and its alternatives.
import type { RouteFacts, RouteView } from '../../src/catalog/compare.js';
import type { RouteHealthReport } from '../../src/engine/health-report.js';
import { get } from '../data/api.js';
import { number, plain, usd } from '../data/format.js';
import { useLoad } from '../data/load.js';
import { routeLink } from '../data/location.js';
import { codes, Data, Facts, Fold } from '../parts/data.js';
import { Effect, Tier } from '../parts/marks.js';
import { Await, Heading } from '../parts/states.js';
import { HealthTable } from './health.js';

const formatPrice = ({ priceUsd }: RouteFacts): string =>
  typeof priceUsd === 'number' ? `${usd(priceUsd)} a request` : priceUsd;

export function RouteScreen({ id }: { id: string }) {
  const loaded = useLoad(id, () => get<RouteView>(`routes/${encodeURIComponent(id)}`));
  const health = useLoad('health', () => get<RouteHealthReport[]>('route-health')).value?.filter(
    ({ route }) => route === id,
  );
  const route = loaded.value;
  const labels = route && (
    <>
      <Tier of={route.tier} />
      <Effect of={route.effect} />
    </>
  );
  return (
    <>
      <Heading title={id} beside={labels} below={route && plain(route.does.join(' · '))} />
      <Await what="the route" loaded={loaded}>
        {(view) => <Route route={view} />}
      </Await>
      {health && health.length > 0 && <HealthTable all={health} />}
    </>
  );
}

function Route({ route }: { route: RouteView }) {
  const { description, kind, account, scopes, reviewed, risk, staleSeconds, inputs, input, map, alternatives } = route;
  return (
    <div class="columns">
      <section class="card stack tight narrow">
        <h2>The route</h2>
        {description && <p class="lines">{plain(description)}</p>}
        <Facts
          of={[
            ['Kind', kind],
            ['Account', account ?? 'none'],
            ['Scopes', scopes.join(', ')],
            ['Price', formatPrice(route)],
            ['Risk', risk],
            ['Reviewed as', reviewed],
            ['Data', staleSeconds > 0 ? `up to ${number(staleSeconds)} s old` : 'fresh'],
            ['Pages', route.paging],
            ['Inputs', inputs.join(', ') || 'none'],
            ['Map', codes(Object.entries(map).map(([name, expression]) => `${name}: ${expression}`))],
          ]}
        />
        {input !== undefined && (
          <Fold title="The input’s shape">
            <Data label="The input’s shape" value={input} />
          </Fold>
        )}
      </section>
      <section class="card stack tight">
        <h2>Others that do the same</h2>
        {alternatives.length === 0 && <p class="muted">None. If this route fails, there is no other to switch to.</p>}
        {alternatives.map((other) => (
          <div key={other.id} class="write-row">
            <a href={routeLink(other.id)}>{plain(other.id)}</a>
            <Tier of={other.tier} />
            <small>{plain([other.effect, other.account ?? 'no account', formatPrice(other)].join(', '))}</small>
          </div>
        ))}
      </section>
    </div>
  );
}
