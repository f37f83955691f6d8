// Gives a server's requests the access token that `glovebox login` stored, and refreshes it.
//
// Many authorisation servers accept each refresh token only once, and revoke the grant if it comes again. So a refresh
// holds the file's lock, and first reads the file again, in case another process has already made it.
import { OAuthError, refreshAuthorization } from '@modelcontextprotocol/client';
import { ADVISE, type AdvisingProvider } from '../../mcp/client/auth-provider.js';
import { ErrorCode, ModuleError } from '../../modules/module-error.js';
import { getErrorMessage } from '../errors.js';
import { type Grant, type GrantFile, withTokens } from './grant-file.js';
import { describeOAuthError, fetchWithTimeout } from './requests.js';

/** A token is refreshed this long before it expires, or halfway through its life if that is later. */
const REFRESH_MARGIN_MS = 60_000;
/** After an early refresh has failed, the token is used this long before the next try. */
const EARLY_REFRESH_PAUSE_MS = 10_000;
/** The OAuth errors that say nothing about the grant. The SDK gives the first for any answer that it cannot read. */
const TEMPORARY_ERRORS = ['server_error', 'temporarily_unavailable', 'too_many_requests', 'slow_down'];

export class GrantProvider implements AdvisingProvider {
  /** The access token that `token` returned last. */
  #currentToken: string | undefined;
  /** A refresh token that the authorisation server has refused. It is not sent again. */
  #refused: { refreshToken: string; error: ModuleError } | undefined;
  #refreshing: Promise<Grant | undefined> | undefined;
  #noEarlyRefreshUntil = 0;
  #closed = false;

  constructor(
    private readonly file: GrantFile,
    /** Returns the command that logs in to this server. */
    private readonly formatLoginCommand: (scope?: string) => string,
  ) {}

  /** Reads the file each time, so that a running gateway follows a login, a logout and another process's refresh. */
  async token(): Promise<string | undefined> {
    const grant = await this.#read();
    this.#currentToken = (grant && (await this.#refreshIfDue(grant)))?.accessToken;
    return this.#currentToken;
  }

  async onUnauthorized(): Promise<void> {
    const refusedToken = this.#currentToken;
    // With no refresh token, the server's refusal stands, and `ADVISE` explains it.
    if (refusedToken !== undefined && (await this.#read())?.refreshToken) await this.#refresh(refusedToken);
  }

  [ADVISE](missingScope: string | undefined): string {
    const command = this.formatLoginCommand(missingScope);
    if (missingScope !== undefined) return `The login does not allow this. To allow it, run: ${command}`;
    if (this.#currentToken === undefined) return `Check its credentials. If it uses OAuth, run: ${command}`;
    return `It does not accept the login. To log in again, run: ${command}`;
  }

  /**
   * Waits for a refresh in progress, and starts no other. A process that exited before it saved the new refresh token
   * would lose the grant.
   */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#refreshing?.catch(() => {});
  }

  async #refreshIfDue(grant: Grant): Promise<Grant | undefined> {
    const { accessToken, issuedAt, expiresAt = Infinity } = grant;
    const now = Date.now();
    if (now >= expiresAt) return this.#refresh(accessToken);
    const refreshAt = expiresAt - Math.min(REFRESH_MARGIN_MS, (expiresAt - issuedAt) / 2);
    if (now < refreshAt || now < this.#noEarlyRefreshUntil) return grant;
    return this.#refresh(accessToken).catch((error) => {
      if (Date.now() >= expiresAt) throw error;
      this.#noEarlyRefreshUntil = Date.now() + EARLY_REFRESH_PAUSE_MS;
      return grant;
    });
  }

  /** Returns a grant with a newer token than `oldToken`, or `undefined` after a logout. Concurrent callers share it. */
  #refresh(oldToken: string): Promise<Grant | undefined> {
    if (this.#closed) return Promise.reject(new Error('The command is ending.'));
    this.#refreshing ??= this.file
      .withLock(async () => {
        const stored = await this.#read();
        // Another process's token may itself have expired by now.
        const isNewer = stored?.accessToken !== oldToken && Date.now() < (stored?.expiresAt ?? Infinity);
        if (!stored || isNewer) return stored;
        const grant = await this.#requestTokens(stored);
        await this.file.write(grant);
        return grant;
      })
      .finally(() => {
        this.#refreshing = undefined;
      });
    return this.#refreshing;
  }

  async #requestTokens(grant: Grant): Promise<Grant> {
    const { authorizationServer: metadata, client, resource, accessToken, refreshToken } = grant;
    if (refreshToken === undefined) throw this.#createLoginError('The login has expired.');
    if (refreshToken === this.#refused?.refreshToken) throw this.#refused.error;
    const sentAt = Date.now();
    try {
      const options = { metadata, clientInformation: client, refreshToken, resource, fetchFn: fetchWithTimeout };
      return withTokens(grant, await refreshAuthorization(metadata.issuer, options), sentAt);
    } catch (cause) {
      const reason = describeOAuthError(cause, [accessToken, refreshToken, client.client_secret]);
      if (!(cause instanceof OAuthError) || TEMPORARY_ERRORS.includes(cause.code)) {
        throw new ModuleError(ErrorCode.API_ERROR, `Its token could not be refreshed. ${reason} Try again later.`);
      }
      this.#refused = { refreshToken, error: this.#createLoginError(`The login has expired. ${reason}`) };
      throw this.#refused.error;
    }
  }

  #read(): Promise<Grant | undefined> {
    return this.file.read().catch((error) => {
      throw this.#createLoginError(getErrorMessage(error));
    });
  }

  #createLoginError(problem: string): ModuleError {
    return new ModuleError(ErrorCode.UNAUTHORIZED, `${problem} To log in again, run: ${this.formatLoginCommand()}`);
  }
}
