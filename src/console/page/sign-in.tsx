// Asks for a token, or links to the host's own sign-in page.
import { useRef, useState } from 'preact/hooks';
import { hasToken, saveToken } from './api.js';
import { Logo } from './components/logo.js';

export function SignIn({ signInUrl, onToken }: { signInUrl: string | undefined; onToken(): void }) {
  return (
    <main class="sign-in">
      <div class="card">
        <Logo />
        <h1>Sign in</h1>
        {signInUrl ? (
          <>
            <p class="muted">Sign in to see runs and approvals.</p>
            <a class="button primary" href={signInUrl}>
              Go to the sign-in page
            </a>
          </>
        ) : (
          <TokenForm onToken={onToken} />
        )}
      </div>
    </main>
  );
}

function TokenForm({ onToken }: { onToken(): void }) {
  const input = useRef<HTMLInputElement>(null);
  const [isMalformed, setMalformed] = useState(false);
  // This form is shown only after a refusal, so a token that is saved is one that was refused.
  const refusal = hasToken() && 'The token was not accepted. It may have expired, or not be one for the console.';
  const problem = isMalformed ? 'That is not a token. Check that it was copied whole.' : refusal;

  function submit(event: Event): void {
    event.preventDefault();
    const isSaved = saveToken(input.current?.value ?? '');
    setMalformed(!isSaved);
    if (isSaved) onToken();
  }

  return (
    <form onSubmit={submit}>
      <p class="muted">Enter your console token. It is kept in this tab until you close it.</p>
      <label>
        Token
        <input type="password" autocomplete="current-password" required autofocus ref={input} />
      </label>
      {problem && (
        <p class="notice bad" role="alert">
          {problem}
        </p>
      )}
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}
