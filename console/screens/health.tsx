// The screen that shows how each route has fared.
import { describeHealth, HEALTH_NOTE, untilLabel } from '../../src/api/wording.js';
import type { RouteHealthReport } from '../../src/engine/health-report.js';
import { get } from '../data/api.js';
import { duration, number, plain } from '../data/format.js';
import { useLoad } from '../data/load.js';
import { routeLink } from '../data/location.js';
import { Some } from '../parts/data.js';
import { Ago, Clock, Status } from '../parts/marks.js';
import { Await, Empty } from '../parts/states.js';

export function Health() {
  const loaded = useLoad('health', () => get<RouteHealthReport[]>('route-health'), 5000);
  return (
    <Await what="route health" loaded={loaded}>
      {(all) =>
        all.length > 0 ? (
          <>
            <HealthTable all={all} />
            <small>{HEALTH_NOTE}</small>
          </>
        ) : (
          <Empty title="No route has been tried yet">
            A route that keeps failing is tried last until it recovers. That never changes what the gates allow.
          </Empty>
        )
      }
    </Await>
  );
}

export function HealthTable({ all }: { all: RouteHealthReport[] }) {
  const rank = ({ status, successRate }: RouteHealthReport) => Number(status === 'healthy') * 2 + (successRate ?? 1);
  return (
    <Some of={all.toSorted((a, b) => rank(a) - rank(b))} first={100} noun="routes">
      {(shown) => (
        <table class="card list health">
          <thead>
            <tr>
              <th>Route</th>
              <th>Status</th>
              <th class="figure">Succeeded</th>
              <th class="figure">Latency</th>
              <th>Last failure</th>
            </tr>
          </thead>
          <tbody>
            {shown.map((health) => (
              <HealthRow key={`${health.route} ${health.account}`} health={health} />
            ))}
          </tbody>
        </table>
      )}
    </Some>
  );
}

function HealthRow({ health }: { health: RouteHealthReport }) {
  const { route, account, until, attempts, successRate, latencyMs, lastFailure } = health;
  return (
    <tr>
      <td>
        <a class="whole-row" href={routeLink(route)}>
          {plain(route)}
        </a>
        {account && <small>{plain(account)}</small>}
      </td>
      <td>
        <Status of={describeHealth(health)} />
        {until && (
          <small class="line nowrap">
            {untilLabel(health)} <Clock at={until} />
          </small>
        )}
      </td>
      <td class="figure" data-label="Succeeded">
        {number(Math.round((successRate ?? 0) * attempts))} of {number(attempts)}
      </td>
      <td class="figure" data-label="Latency">
        {latencyMs === null ? '–' : duration(latencyMs)}
      </td>
      <td>
        {lastFailure && (
          <small>
            <code class="bad">{lastFailure.class}</code> {plain(lastFailure.message)} (<Ago at={lastFailure.at} />)
          </small>
        )}
      </td>
    </tr>
  );
}
