export function Logo() {
  return (
    <span class="logo">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <rect x="2" y="4" width="20" height="16" rx="4" />
        <circle cx="8.5" cy="13" r="2" />
        <circle cx="15.5" cy="13" r="2" />
      </svg>
      Glovebox
    </span>
  );
}
