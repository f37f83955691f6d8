// Formats numbers, sizes and times for people.

export const formatNumber = (number: number) => number.toLocaleString('en');

export const formatCount = (count: number, noun: string) => `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatDuration(ms: number): string {
  if (ms < 1) return '<1 ms';
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return formatCount(bytes, 'byte');
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const UNIT_SECONDS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;
const relativeFormat = new Intl.RelativeTimeFormat('en');

export function formatRelativeTime(iso: string): string {
  const seconds = (Date.parse(iso) - Date.now()) / 1000;
  const [unit, size] = UNIT_SECONDS.find(([, each]) => Math.abs(seconds) >= each) ?? [];
  if (unit) return relativeFormat.format(Math.round(seconds / size), unit);
  // The server's clock may be a little ahead of this one.
  return seconds > 5 ? 'in under a minute' : 'just now';
}

export const formatToolName = ({ module, tool }: { module: string; tool: string }) => `${module}.${tool}`;
