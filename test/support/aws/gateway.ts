// Stands in for API Gateway. It takes the signer's word for who they are, and checks their policy.

import { json, listen, signerOf } from './http.js';
import { allows } from './iam.js';
import type { Invocation } from './lambda.js';
import { ACCOUNT, arnOf, type Template } from './template.js';

/** The access key of the tests themselves, which may do anything. */
export const ADMIN = 'test';

export function emulateGateway(template: Template, invoke: (arn: string, event: unknown) => Promise<Invocation>) {
  const api = template.one('ApiGatewayV2::Api').ref;
  const stage = template.one('ApiGatewayV2::Stage').properties.StageName;
  const { IntegrationUri } = template.one('ApiGatewayV2::Integration').properties;
  const routes = template.all('ApiGatewayV2::Route').map(({ properties }) => properties);
  const routeOf = (request: string) =>
    routes.find(({ RouteKey }) => new RegExp(`^${RouteKey.replace(/\{\w+\}/g, '[^/]+')}$`).test(request)) ??
    routes.find(({ RouteKey }) => RouteKey === 'ANY /{proxy+}');
  let sessions = 0;
  return listen(async (request, body) => {
    const { method, headers } = request;
    const { pathname, search } = new URL(request.url ?? '', 'http://gateway');
    const { principal } = signerOf(request);
    const need = {
      action: 'execute-api:Invoke',
      resource: arnOf('execute-api', `${api}/${stage}/${method}${pathname}`),
    };
    const route = routeOf(`${method} ${pathname}`);
    const isOpen = route.AuthorizationType === 'NONE';
    if (!isOpen && principal !== ADMIN && !allows(template, principal, need))
      return json({ message: 'Forbidden' }, 403);
    // An HTTP API decodes the path, and drops what follows a question mark in it.
    const [path] = decodeURIComponent(pathname).split('?');
    const outcome = await invoke(IntegrationUri, {
      version: '2.0',
      routeKey: route.RouteKey,
      rawPath: path,
      rawQueryString: search.slice(1),
      headers,
      requestContext: {
        domainName: headers.host,
        http: { method, path },
        // As if the role were assumed anew for each request.
        authorizer: isOpen
          ? undefined
          : { iam: { userArn: `arn:aws:sts::${ACCOUNT}:assumed-role/${principal}/session-${++sessions}` } },
      },
      ...(body.length > 0 && { body: body.toString('base64') }),
      isBase64Encoded: body.length > 0,
    });
    if ('error' in outcome) return json({ message: 'Internal Server Error' }, 500);
    const { statusCode, headers: replied, body: text = '', isBase64Encoded } = outcome.result;
    return { status: statusCode, headers: replied, body: Buffer.from(text, isBase64Encoded ? 'base64' : 'utf8') };
  });
}
