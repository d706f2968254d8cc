import { openDeployment } from '../src/runners/aws/deployment.js';
import { handleTick, type TickEvent } from '../src/runners/aws/ticks.js';

const deployment = openDeployment('ticks');

export const handler = (event: TickEvent): Promise<void> => handleTick(deployment, event);
