// An issuer of JWTs on loopback, which publishes its metadata and its key, and gives any client a token for Ann.
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { listen } from '../mcp/support.js';

export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'one' }];
  const { port, stop } = await listen(async (request, response) => {
    const resource = new URLSearchParams(await text(request)).get('resource');
    const documents = {
      '/keys': { keys },
      '/token': resource && { token_type: 'Bearer', access_token: await sign({ aud: resource }) },
      '/.well-known/oauth-authorization-server': {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        response_types_supported: ['code'],
        jwks_uri: `${issuer}/keys`,
      },
    };
    const document = documents[request.url];
    response.writeHead(document ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(document));
  });
  const issuer = `http://127.0.0.1:${port}`;
  const sign = (claims, key = privateKey, alg = 'ES256') =>
    new SignJWT({ iss: issuer, sub: 'ann', exp: Math.floor(Date.now() / 1000) + 600, ...claims })
      .setProtectedHeader({ alg, kid: 'one' })
      .sign(key);
  return { issuer, sign, stop };
}
