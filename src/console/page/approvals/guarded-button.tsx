// A button for decisions. It cannot be pressed by a click or a key that was meant for what was there a moment ago.
import type { ComponentChildren, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/** The longest time that most systems allow between the two clicks of a double click. */
const SETTLE_MS = 500;

interface Props {
  /** The button does nothing for a moment after it appears, after it moves, and after this changes. */
  layout?: string;
  class?: string;
  isBlocked?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

export function GuardedButton({ layout = '', isBlocked = false, onPress, children, ...rest }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const position = `${useMoveCount(button)} ${layout}`;
  const [settledPosition, setSettledPosition] = useState<string>();
  useEffect(() => {
    setSettledPosition(undefined);
    const timer = setTimeout(() => setSettledPosition(position), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [position]);
  const isReady = !isBlocked && settledPosition === position;
  return (
    <button
      type="button"
      ref={button}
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

/** Counts the times that a change elsewhere in the page has moved the element, such as a notice that appears above it. */
function useMoveCount(element: RefObject<HTMLElement | null>): number {
  const [count, setCount] = useState(0);
  useLayoutEffect(() => {
    const measure = () => ({
      top: Math.round((element.current?.getBoundingClientRect().top ?? 0) + scrollY),
      pageHeight: document.body.offsetHeight,
    });
    let before = measure();
    const observer = new ResizeObserver(() => {
      const now = measure();
      // A page that gets shorter may have to scroll, which moves everything in it.
      if (now.top !== before.top || now.pageHeight < before.pageHeight) setCount((moves) => moves + 1);
      before = now;
    });
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);
  return count;
}
