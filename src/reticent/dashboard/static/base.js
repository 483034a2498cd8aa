// The server shows times in this zone, unless the user has chosen another.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `reticent_zone=${encodeURIComponent(zone)}; path=/; max-age=31536000; samesite=lax`;

// A first visit, as from a sign-in link, was rendered before the server knew the zone.
const assumed = document.querySelector("[data-assumed-zone]")?.dataset.assumedZone;
if (assumed && assumed !== zone && performance.getEntriesByType("navigation")[0]?.type === "navigate") location.reload();

// The server applies a form once, but a second click would discard the first answer, which may show a new key.
const REPEAT_MS = 5000;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (!event.target.querySelector("[name=once]")) return;
  if (Date.now() - sentAt.get(event.target) < REPEAT_MS) event.preventDefault();
  else sentAt.set(event.target, Date.now());
});
