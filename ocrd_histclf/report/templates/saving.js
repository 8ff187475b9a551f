// Requests to the review's server. Decisions are sent one after another, so that she can go on typing.
const alerts = el("section", { class: "alerts", "aria-label": "Messages" });
const saveStatus = el("span", { class: "saved", role: "status" });
let saves = Promise.resolve(), unsaved = 0;
main.before(alerts);
document.querySelector("nav .aside").before(saveStatus);

// A form's `unsent()` describes what was typed into it and not sent, if anything.
const unsentEdits = () => [...main.querySelectorAll("form")].map((form) => form.unsent?.()).filter(Boolean);
addEventListener("beforeunload", (event) => (unsaved || unsentEdits().length) && event.preventDefault());
addEventListener("hashchange", () => unsentEdits().forEach((what) => reportUnsaved(opened.entry, what, new Error("it was left before it was saved"))));

async function request(address, method = "GET", body = undefined) {
  const response = await fetch(address, { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } })
    .catch(() => { throw new Error("The server does not answer. Is histclf review still running?"); });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw Object.assign(new Error(answer.detail ?? `The server failed with status ${response.status}.`), { status: response.status });
  return answer;
}

const loadPage = (entry, key) => request(`api/documents/${entry.folder}/pages/${encodeURIComponent(key)}`);

async function loadDocument(entry) {
  const view = await request(`api/documents/${entry.folder}`), { row, doubts, causes, confidence } = view;
  Object.assign(entry, { row, doubts, causes, confidence });
  countDoubtful();
  return view;
}

// The message stays until it is closed, also on other pages, and holds what she typed.
function reportUnsaved(entry, what, error) {
  const reload = () => { message.remove(); route(); };
  const message = el("p", { class: "notice", role: "alert" }, `Not saved in ${entry.name}: ${what}. ${sentence(error.message)} `,
    error.status === 409 && button("Load the changes", reload), button("Close", () => message.remove()));
  alerts.append(message);
}

// Saves against the revision that was shown. Only its own saves advance that, so another window's change is never overwritten.
// `what` describes the change for a message. The promise gives the server's answer, or `{error}`.
function saverOf(entry, revision) {
  function send(action, body, what, isExpected = () => false) {
    unsaved++;
    saveStatus.textContent = "Saving…";
    return saves = saves.then(async () => {
      const answer = await request(`api/documents/${entry.folder}/${action}`, "POST", { revision, ...body }).catch((error) => ({ error }));
      revision = answer.revision ?? revision;
      if (answer.error && !isExpected(answer.error)) reportUnsaved(entry, what, answer.error);
      if (!--unsaved) saveStatus.textContent = answer.error ? "Not saved" : "Saved";
      return answer;
    });
  }
  return {
    decide: (changes, what, isExpected) => send("decisions", { changes }, what, isExpected),
    undo: (key, what) => send("undo", { keys: [key] }, `undoing ${what}`),
  };
}
