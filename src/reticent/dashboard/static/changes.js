// Polls the timeline. If nothing has changed, the server answers 204 and writes no access-log row.
const INTERVAL_MS = 3000;
const MAX_INTERVAL_MS = 60000;
const live = document.getElementById("live");

if (live) {
  const status = live.querySelector("[role=status]");
  const button = live.querySelector("button");
  let timer, wait = INTERVAL_MS, isPaused = false, isPolling = false, hasEnded = false;

  const setStatus = (text) => { if (status.textContent !== text) status.textContent = text; };
  const isActive = () => !(isPaused || hasEnded || document.hidden);

  function schedule(delay) {
    clearTimeout(timer);
    if (isActive() && !isPolling) timer = setTimeout(poll, delay);
  }

  function end(text) {
    hasEnded = button.hidden = true;
    document.getElementById("events").remove();
    setStatus(text);
  }

  function show(html) {
    const old = document.getElementById("events");
    const focused = old.contains(document.activeElement) && document.activeElement.href;
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("events");
    old.replaceWith(fresh);
    if (focused) [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  }

  async function poll() {
    const url = new URL(live.dataset.url, location);
    url.searchParams.set("shown", document.getElementById("events").dataset.mark);
    isPolling = true;
    try {
      const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(MAX_INTERVAL_MS) });
      if (response.type === "opaqueredirect") return end("You are signed out. Load the page again to sign in.");
      if ([400, 403, 404].includes(response.status)) return end("This timeline is no longer open to you.");
      if (!response.ok) throw new Error(response.statusText);
      const html = await response.text();
      wait = INTERVAL_MS;
      if (isPaused) return;
      if (html) show(html);
      setStatus("Live");
    } catch {
      wait = Math.min(2 * wait, MAX_INTERVAL_MS);
      if (!isPaused) setStatus("The server did not answer. Trying again.");
    } finally {
      isPolling = false;
      schedule(wait);
    }
  }

  button.addEventListener("click", () => {
    isPaused = !isPaused;
    button.textContent = isPaused ? "Resume" : "Pause";
    setStatus(isPaused ? "Paused" : "Live");
    schedule(0);
  });
  document.addEventListener("visibilitychange", () => schedule(0));
  live.hidden = false;
  setStatus("Live");
  schedule(wait);
}
