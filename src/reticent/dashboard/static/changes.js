// Keeps the timeline fresh. While it is as shown, the server answers 204 and logs nothing.
const EVERY = 3000;
const SLOWEST = 60000;
const live = document.getElementById("live");

if (live) {
  const status = live.querySelector("[role=status]");
  const button = live.querySelector("button");
  let timer, wait = EVERY, isPaused = false, isAsking = false, hasEnded = false;

  const say = (text) => { if (status.textContent !== text) status.textContent = text; };
  const isOn = () => !(isPaused || hasEnded || document.hidden);

  function plan(delay) {
    clearTimeout(timer);
    if (isOn() && !isAsking) timer = setTimeout(ask, delay);
  }

  function end(text) {
    hasEnded = button.hidden = true;
    document.getElementById("events").remove();
    say(text);
  }

  function show(html) {
    const old = document.getElementById("events");
    const focused = old.contains(document.activeElement) && document.activeElement.href;
    const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("events");
    old.replaceWith(fresh);
    if (focused) [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
  }

  async function ask() {
    const url = new URL(live.dataset.url, location);
    url.searchParams.set("shown", document.getElementById("events").dataset.mark);
    isAsking = true;
    try {
      const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(SLOWEST) });
      if (response.type === "opaqueredirect") return end("You are signed out. Load the page again to sign in.");
      if ([400, 403, 404].includes(response.status)) return end("This timeline is no longer open to you.");
      if (!response.ok) throw new Error(response.statusText);
      const html = await response.text();
      wait = EVERY;
      if (isPaused) return;
      if (html) show(html);
      say("Live");
    } catch {
      wait = Math.min(2 * wait, SLOWEST);
      if (!isPaused) say("The server did not answer. Trying again.");
    } finally {
      isAsking = false;
      plan(wait);
    }
  }

  button.addEventListener("click", () => {
    isPaused = !isPaused;
    button.textContent = isPaused ? "Resume" : "Pause";
    say(isPaused ? "Paused" : "Live");
    plan(0);
  });
  document.addEventListener("visibilitychange", () => plan(0));
  live.hidden = false;
  say("Live");
  plan(wait);
}
