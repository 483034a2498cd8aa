// Sends the upload form without leaving the page, so that the chosen file is still there after a preview.
const form = document.querySelector("form.upload");
const outcome = document.getElementById("outcome");
const progress = document.getElementById("progress");

function show(words, done, total) {
  const bar = progress.querySelector("progress");
  progress.querySelector("span").textContent = words;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
}

function refusal(words) {
  return Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: words });
}

// A refusal or a question comes inside the form, with a fresh token. The other fields stay as they are.
function showAnswer(page) {
  const state = page?.querySelector("form.upload .form-state");
  if (state) {
    form.querySelector(".form-state").replaceWith(state);
    outcome.replaceChildren(...page.getElementById("outcome").children);
  } else {
    const cause = page?.querySelector("[name=key]")
      ? "Your session has ended. Sign in in another tab, and then send the file again here."
      : page?.querySelector("[role=alert] p")?.textContent;
    outcome.replaceChildren(refusal(cause ?? "The upload did not finish. Send the file once more."));
  }
  (state?.querySelector("[role=alert]") ?? outcome).focus();
}

function setBusy(isBusy) {
  progress.hidden = !isBusy;
  for (const button of form.querySelectorAll("button")) button.disabled = isBusy;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = new FormData(form, event.submitter);
  const ticket = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const work = fields.get("step") === "preview" ? "Reading…" : "Storing…";
  const request = new XMLHttpRequest();
  fields.set("ticket", ticket);

  async function watch() {
    const isOver = () => request.readyState === XMLHttpRequest.DONE;
    if (isOver()) return;
    // If this poll fails, the bar just has no figure. The upload request reports its own errors.
    const state = await fetch(`/ui/memories/upload/progress?ticket=${ticket}`).then((reply) => reply.json()).catch(() => ({}));
    if (isOver()) return;
    show(work, state.done, state.total);
    setTimeout(watch, 700);
  }

  request.upload.onprogress = (sent) => show("Sending…", sent.loaded, sent.total);
  request.upload.onload = () => {
    show(work);
    setTimeout(watch, 300);
  };
  request.onloadend = () => {
    setBusy(false);
    showAnswer(request.response);
  };
  request.open("POST", form.action);
  request.responseType = "document";
  show("Sending…");
  setBusy(true);
  request.send(fields);
});
