// The entry point `glovebox/gateway`. It serves MCP over HTTP to many users, each with an executor of their own.
export { createHttpGateway, type HttpGateway } from './handler.js';
export { createJwtAuthenticator, type JwtOptions, type JwtUser } from './jwt.js';
export type { GatewayUser, HttpGatewayOptions } from './options.js';
export { createTokenAuthenticator } from './tokens.js';
