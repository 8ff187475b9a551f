// Sends dropped files to the server, one at a time, and shows each answer with its files to save.
const FORMAT_NAMES = { text: "Text", page: "PAGE", alto: "ALTO" };
const LATER_FORMATS = { pdf: ["Searchable PDF", ".pdf"], tei: ["TEI", ".tei.xml"] };
const LOST_TRIES = 5;
const answers = el("div");
const chooser = el("input", { type: "file", multiple: true, accept: "image/*,.tif,.tiff,.jp2,.pdf", onchange() {
  addFiles([...chooser.files]);
  chooser.value = "";  // or choosing the same file again would be no change
} });
let queue = Promise.resolve(), unfinished = 0;
refill(main, el("label", { class: "drop" }, el("strong", {}, "Drop scans here"),
  el("p", {}, `images, multi-page TIFFs or PDFs, each of up to ${server.megabytes} MB and ${server.pages} pages`), chooser), answers);

// A full queue is waited for. A server that refuses a large upload early may only be seen to drop the connection.
async function post(address, file, say) {
  if (file.size > server.megabytes * 1e6) throw new Error(`it is larger than the limit of ${server.megabytes} MB`);
  await file.slice(0, 1).arrayBuffer().catch(() => { throw new Error("it cannot be read: it is a folder, or was moved or changed"); });
  const body = new FormData();
  body.append("file", file);
  for (let lost = 0; ;) {
    const response = await fetch(address, { method: "POST", body }).catch(() => null);
    if (response?.ok) return response;
    if (response && response.status !== 503) {
      throw new Error((await response.json().catch(() => ({}))).detail ?? `the server failed with status ${response.status}`);
    }
    if (!response && (++lost > LOST_TRIES || !await fetch("health").catch(() => null))) {
      throw new Error("the server does not answer. Is histclf serve still running?");
    }
    say("The server is busy. Waiting for a place in its queue…");
    await new Promise((resolve) => { setTimeout(resolve, 1000 * (response?.headers.get("Retry-After") ?? 2)); });
  }
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let begun = ""; ;) {
    const { value } = await reader.read().catch(() => ({}));
    if (value == null) throw new Error("the server stopped before it had finished");
    const [first, ...rest] = value.split("\n"), lines = [begun + first, ...rest];
    begun = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

const named = (file, text) => (text.includes(file.name) ? text : `${file.name}: ${text}`);
const saveLink = (label, name, content) => el("a", { class: "button", download: name, href: URL.createObjectURL(content) }, label);

function downloads(file, record, files) {
  const status = el("span", { role: "status" }), say = (text) => refill(status, text);
  const pages = record.pages.map(({ preview, ...page }) => page), bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const later = ([format, [label, suffix]]) => button(label, async () => {
    say(`Reading the file again for ${label}…`);
    try {
      saveLink(label, record.document + suffix, await (await post(`analyse?format=${format}`, file, say)).blob()).click();
      say("");
    } catch (error) {
      say(named(file, error.message));
    }
  });
  return el("div", { class: "actions downloads" }, "Save as",
    files.map(({ format, name, media_type: type, content }) => saveLink(FORMAT_NAMES[format], name, new Blob([bytes(content)], { type }))),
    saveLink("JSON", `${record.document}.json`, new Blob([JSON.stringify({ ...record, pages })], { type: "application/json" })),
    Object.entries(LATER_FORMATS).map(later), status);
}

function pager(file, record) {
  const place = el("div"), total = record.pages.length + (record.failures?.length ?? 0);
  const select = el("select", { "aria-label": `Page of ${file.name}`, onchange: () => turn(0) },
    record.pages.map((page) => el("option", {}, dotted(`Page ${page.layout.number} of ${total}`, inBrief(page)))));
  function turn(by) {
    const page = record.pages[select.selectedIndex = clamp(select.selectedIndex + by, 0, record.pages.length - 1)], { layout } = page;
    const whole = async () => (page.whole ??= URL.createObjectURL(await (await post(`image?page=${layout.number}`, file, () => {})).blob()));
    const viewer = pageViewer(layout, { url: page.preview, whole }), hadFocus = place.contains(document.activeElement);
    Object.assign(viewer.keys, { n: () => turn(1), p: () => turn(-1) });
    refill(place, el("p", { class: "quiet" }, dotted(`Page ${layout.number} of ${total}`, inBrief(page), languageName(layout.language),
      accuracyInWords(layout.expected_accuracy))), viewer.element);
    if (hadFocus) viewer.start();
  }
  turn(0);
  const hasSeveral = record.pages.length > 1;
  return [hasSeveral && el("div", { class: "actions" }, button("← Previous", () => turn(-1)), select, button("Next →", () => turn(1))),
    place, keyHelp({ ...VIEWER_KEYS, ...(hasSeveral && { "n p": "pages" }) })];
}

async function analyse(file, place, status, bar) {
  const say = (text) => refill(status, text);
  say("Sending…");
  for await (const step of jsonLines(await post("analyse/progress?preview=true&files=text,page,alto", file, say))) {
    const { result: record } = step;
    if (step.detail) throw new Error(step.detail);
    if (record) {
      return refill(place, el("p", { class: "quiet" }, factsOf(record)), downloads(file, record, step.files),
        (record.failures ?? []).map((cause) => notice(named(file, cause))), cards(record), partsOf(record), pager(file, record));
    }
    say(`${step.done} of ${counted(step.total, "page")} read…`);
    if (step.done) Object.assign(bar, { max: step.total, value: step.done });
  }
}

function countUnfinished(change) {
  unfinished += change;
  document.title = unfinished ? `${counted(unfinished, "file")} to read – histclf` : "histclf";
}

function enqueue(file, place) {
  const status = el("span", { role: "status" }, "Waiting…"), bar = el("progress", { "aria-label": `Progress of ${file.name}` });
  refill(place, el("p", { class: "actions quiet" }, bar, status));
  countUnfinished(1);
  queue = queue.then(() => place.isConnected && analyse(file, place, status, bar))
    .catch((error) => refill(place, el("p", { class: "notice", role: "alert" }, named(file, error.message), " ", button("Try again", () => enqueue(file, place)))))
    .finally(() => countUnfinished(-1));
}

function addFiles(files) {
  const places = files.map(() => el("div"));
  answers.prepend(...files.map((file, n) => {
    const remove = button("Remove", () => { answer.remove(); chooser.focus(); }, { "aria-label": `Remove ${file.name}` });
    const answer = el("article", {}, el("div", { class: "title" }, el("h2", {}, file.name), remove), places[n]);
    return answer;
  }));
  files.forEach((file, n) => enqueue(file, places[n]));
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => { event.preventDefault(); addFiles([...event.dataTransfer.files]); });
