import { parseSubmission } from '../src/api/requests.js';
import { parseSignalEvent } from '../src/api/signals.js';
import { openDeployment } from '../src/runners/aws/deployment.js';
import { type Delivery, handleEvent } from '../src/runners/aws/intake.js';

const deployment = openDeployment();

export const handler = (delivery: Delivery): Promise<void> =>
  handleEvent(deployment, delivery, { parseSubmission, parseSignalEvent });
