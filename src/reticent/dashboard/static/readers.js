// Shows who will be able to read what a form stores. Without this script, the server asks after the form is sent.
const FIELDS = ["place", "visibility", "staff", "groups", "users", "other_groups", "other_users", "tags", "new_tags"];
const TYPING_MS = 300;

for (const box of document.querySelectorAll(".readers")) {
  const form = box.closest("form");
  let timer, request;

  async function refresh() {
    request = new AbortController();
    const body = new URLSearchParams([...new FormData(form)].filter(([name]) => ["csrf", "id", ...FIELDS].includes(name)));
    try {
      const response = await fetch(box.dataset.url, { method: "POST", body, signal: request.signal });
      if (response.ok && !response.redirected) box.innerHTML = await response.text();
    } catch {
      // The box stays empty, so the server will ask.
    }
  }

  form.addEventListener("input", (event) => {
    if (!FIELDS.includes(event.target.name)) return;
    request?.abort();
    clearTimeout(timer);
    box.replaceChildren();
    form.querySelector(".question")?.remove();
    timer = setTimeout(refresh, event.target.matches("textarea, [name=new_tags]") ? TYPING_MS : 0);
  });
  const fold = form.closest("details");
  if (form.querySelector(".question")) continue;
  if (fold && !fold.open) fold.addEventListener("toggle", refresh, { once: true });
  else refresh();
}
