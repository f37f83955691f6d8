// A button for decisions. It cannot be pressed by a click or a key that was meant for what was there a moment ago.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** The longest time that most systems allow between the two clicks of a double click. */
const SETTLE_MS = 500;

interface Props {
  /** The button does nothing for a moment after it appears, and after this changes. */
  layout?: string;
  class?: string;
  isBlocked?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

export function GuardedButton({ layout = '', isBlocked = false, onPress, children, ...rest }: Props) {
  const [settledLayout, setSettledLayout] = useState<string>();
  useEffect(() => {
    setSettledLayout(undefined);
    const timer = setTimeout(() => setSettledLayout(layout), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [layout]);
  const isReady = !isBlocked && settledLayout === layout;
  return (
    <button
      type="button"
      class={`${rest.class ?? ''} ${isBlocked ? '' : 'guarded'}`}
      aria-disabled={!isReady}
      // `detail` counts the clicks in a row, by the system's own setting, which may be slower than `SETTLE_MS`.
      onClick={(event) => isReady && event.detail <= 1 && onPress()}
      // Enter that is held down would press the button again and again.
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    >
      {children}
    </button>
  );
}
