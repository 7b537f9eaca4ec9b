// Save each mark as it is typed, and say whether the server has stored it.
const DEBOUNCE_MS = 400;
const RETRY_MS = 3000;
const unsavedForms = new Map(); // each form's function that saves it

function watchForm(form) {
  const status = form.querySelector("output");
  const serialize = () => new URLSearchParams(new FormData(form));
  let timer;
  let lastRequest = Promise.resolve();

  function showStatus(text, isError = false) {
    status.value = text;
    status.classList.toggle("alert", isError);
  }

  async function sendMark() {
    if (!unsavedForms.has(form)) return;
    const body = serialize();
    try {
      const response = await fetch(form.action, { method: "POST", body });
      if (!response.ok) return showStatus(`Not saved. ${await response.text()}`, true);
      const reply = await response.json();
      if (`${body}` === `${serialize()}`) {
        unsavedForms.delete(form);
        showStatus("Saved");
      }
      form.elements.revision.value = reply.revision;
      form.querySelector(".comment").innerHTML = reply.preview;
      document.querySelector("#summary").innerHTML = reply.summary;
    } catch {
      showStatus("Not saved. Is `make mark` still running?", true);
      timer = setTimeout(saveNow, RETRY_MS);
    }
  }

  // Requests go one at a time, because each needs the revision from the one before.
  function saveNow() {
    clearTimeout(timer);
    return (lastRequest = lastRequest.then(sendMark));
  }

  function scheduleSave(event) {
    event.preventDefault();
    unsavedForms.set(form, saveNow);
    showStatus("Saving…");
    clearTimeout(timer);
    timer = setTimeout(saveNow, event.type === "submit" ? 0 : DEBOUNCE_MS);
  }

  form.addEventListener("input", scheduleSave);
  form.addEventListener("submit", scheduleSave);
  form.addEventListener("change", saveNow);
}

document.querySelectorAll("form.mark").forEach(watchForm);

const saveAll = () => Promise.all([...unsavedForms.values()].map((save) => save()));

addEventListener("submit", async (event) => {
  if (event.defaultPrevented || !unsavedForms.size) return;
  event.preventDefault();
  await saveAll();
  if (unsavedForms.size) [...unsavedForms.keys()][0].scrollIntoView();
  else event.target.requestSubmit(event.submitter);
});

addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link || !unsavedForms.size) return;
  event.preventDefault();
  await saveAll();
  location.assign(link.href);
});

addEventListener("beforeunload", (event) => {
  if (unsavedForms.size) event.preventDefault();
});
