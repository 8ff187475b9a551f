// The views of a document, of one of its pages, and of a search.
const PAGE_FILES = { "OCR-D-OCR": "PAGE", "OCR-D-OCR-ALTO": "ALTO", "OCR-D-OCR-TXT": "Text" };
const stepLinks = (previous, next) =>
  [previous && el("a", { rel: "prev", href: previous }, "← Previous"), next && el("a", { rel: "next", href: next }, "Next →")];

function pageBadges(page) {
  return [page.failed && badge("failed", "bad"), page.unreadable && badge("unreadable", "bad"),
    page.expected_accuracy != null && badge(accuracyInWords(page.expected_accuracy), page.unreliable ? "bad" : ""),
    page.stamps?.length > 0 && badge(counted(page.stamps.length, "stamp")),
    page.corrections > 0 && badge(`${page.corrections} corrected`)];
}

function tile(entry, page) {
  return el("a", { class: "tile", href: link(entry, { page: page.key }) }, coverImage(page.thumbnail && `${entry.folder}/${page.thumbnail}`),
    el("strong", {}, page.name), el("small", {}, inBrief(page.result)), el("div", {}, pageBadges(page)));
}

// The page that a document's labels are judged by: that of its imprint, or else the first with much text.
async function samplePage(entry, { record, pages }) {
  const done = pages.filter((page) => !page.failed && page.key);
  const page = done.find(({ name }) => name === record.imprint?.page) ?? done.find(({ lines }) => lines >= 5) ?? done[0];
  if (!page) return null;
  const [layout, image] = await source.page(entry, page), picture = zoomablePicture(layout, image, null, () => {}, { zoom: 1, x: 0.5, y: 0.5 });
  picture.element.addEventListener("keydown", (event) => {
    if (picture.keys[event.key] && !isTaken(event)) { event.preventDefault(); picture.keys[event.key](); }
  });
  return [el("div", { class: "tools" }, picture.controls, el("a", { href: link(entry, { page: page.key }) }, `Page ${pages.indexOf(page) + 1} with its text`)),
    picture.element];
}

function documentView(entry, view) {
  const record = { ...view.record, pages: view.pages }, fields = source.fields(entry, view), sample = el("div", { class: "sample" });
  const neighbours = [listed, collection.documents].find((list) => list.some(({ name }) => name === entry.name));
  const at = neighbours.findIndex(({ name }) => name === entry.name), step = (by) => neighbours[at + by] && link(neighbours[at + by]);
  samplePage(entry, view).then((content) => refill(sample, content), (error) => refill(sample, notice(error.message)));
  return { title: entry.name, start: fields.start, content: [
    el("div", { class: "title" }, el("h2", {}, entry.name), entry.row.workspace && el("a", { href: `${entry.folder}/mets.xml` }, "METS"),
      stepLinks(step(-1), step(1))),
    el("p", { class: "quiet" }, dotted(factsOf(record), record.path)), contradictionsOf(record),
    view.pages.filter((page) => page.failed).map((page) => notice(page.failed)),
    el("div", { class: "beside" }, sample, el("div", {}, fields.content)), partsOf(record),
    el("div", { class: "tiles" }, view.pages.map((page) => tile(entry, page)))] };
}

async function pageView(entry, { pages }, query) {
  const key = query.get("page"), index = pages.findIndex((page) => page.key === key), page = pages[index];
  if (!page) throw new Error(`${entry.name} has no page ${key}.`);
  const step = (by) => pages[index + by] && link(entry, { page: pages[index + by].key });
  const title = `${entry.name}, page ${index + 1}`, heading = [
    el("div", { class: "title" }, el("h2", {}, el("a", { href: link(entry) }, entry.name), ` / ${page.name}`),
      Object.entries(PAGE_FILES).map(([group, label]) => page.files?.[group] && el("a", { href: `${entry.folder}/${page.files[group]}` }, label)),
      stepLinks(step(-1), step(1))),
    el("p", { class: "quiet" }, dotted(`Page ${index + 1} of ${pages.length}`, inBrief(page.result), languageName(page.language),
      accuracyInWords(page.expected_accuracy)))];
  if (page.failed) return { title, content: [heading, notice(page.failed)] };

  const numbers = (name) => (query.get(name) || null)?.split("_").map((group) => group.split(",").map(Number));
  const [layout, image] = await source.page(entry, page);
  const viewer = pageViewer(layout, image, { line: query.get("line"), spans: numbers("spans"), boxes: numbers("boxes") });
  const keys = { ...VIEWER_KEYS, "n p": "pages", ...source.transcribe(viewer, entry, key, layout) };
  viewer.onSelect = ({ id }) => id === query.get("line") || setAddress(query = new URLSearchParams({ document: query.get("document"), page: key, line: id }));
  return { title, isOnePage: true, start: viewer.start, content: [heading, viewer.element, keyHelp(keys)] };
}

function searchView(query) {
  const results = el("div"), search = () => refill(results, (input.value.trim() || source.isOffline) && source.hits(input.value.trim()));
  const input = el("input", { type: "search", name: "q", value: query.get("q"), "aria-label": "Words to find",
    oninput() { query.set("q", input.value); setAddress(query); search(); } });
  search();
  return { title: dotted("Search", query.get("q")), start: () => input.focus({ preventScroll: true }), content: [
    el("div", { class: "filters wide", role: "search" }, input),
    el("p", { class: "quiet" }, "Type words as they are spelt today: vergnügen finds ", el("span", { class: "words" }, "Vergnuͤgen"), ". ",
      el("code", {}, "apost*"), " finds words that begin so, and ", el("code", {}, "\"reich gottes\""), " a phrase."), results] };
}
