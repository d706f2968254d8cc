// Each transport is loaded by the first attempt that needs it.
import type { Models, Ports } from '../../engine/ports.js';
import type { AttemptRequest, Outcome, Transport, Transports } from '../../engine/transport.js';
import { definitions, type TransportKind } from '../../language/route.js';
import { withAccessToken } from '../../transports/http/oauth/renewal.js';

async function load(kind: TransportKind, models: Models): Promise<Transport> {
  // These are not in a kind's folder: a `save` step has no route of a kind, and a sandbox's sub-agent needs a model.
  if (kind === 'save') return (await import('../../files/save.js')).saveTransport;
  if (definitions[kind].hasSubAgent) {
    const { withSubAgent } = await import('../../agents/transport.js');
    const { sandbox } = await import(`../../agents/sandboxes/${kind}.ts`);
    return withSubAgent(sandbox, models);
  }
  // The core imports a kind's definition, so that cannot import the transport. The bundler expands this pattern.
  const module = await import(`../../transports/${definitions[kind].folder ?? kind}/transport.ts`);
  // A type error here says that a kind's transport.ts is missing, or has not added the kind to `Transports`.
  const transport: Transports[typeof kind] = module.transport;
  // Any transport may take the models as a second argument.
  return (request) => (transport as (request: AttemptRequest, models: Models) => Promise<Outcome>)(request, models);
}

export function createTransports(models: Models): Ports['transport'] {
  const loaded = new Map<TransportKind, Promise<Transport>>();
  return (kind) => {
    const transport = loaded.get(kind) ?? load(kind, models).then(withAccessToken);
    loaded.set(kind, transport);
    return transport;
  };
}
