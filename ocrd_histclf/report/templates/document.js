// A document and its pages, fetched from the workspace when they are opened.
function deliver(content) { document.currentScript.content = content; }

function fetchScript(source) {
  return new Promise((resolve, reject) => {
    const script = el("script", { src: source,
      onload: () => { script.remove(); resolve(script.content); },
      onerror: () => reject(new Error(`${source} is missing: keep index.html beside its workspaces.`)) });
    document.head.append(script);
  });
}

function pageBadges(page) {
  return [page.failed && badge("failed", "bad"), page.unreadable && badge("unreadable", "bad"),
    page.expected_accuracy != null
      && badge(`about ${Math.round(100 * page.expected_accuracy)} % right`, page.unreliable ? "bad" : ""),
    page.stamps?.length > 0 && badge(counted(page.stamps.length, "stamp")),
    page.corrections > 0 && badge(`${page.corrections} corrected`)];
}

function tile(row, page) {
  const picture = page.thumbnail ? el("img", { src: `${row._folder}/${page.thumbnail}`, loading: "lazy", alt: "" }) : el("i");
  return el("a", { class: "tile", href: link(row._folder, page.key) }, picture, el("strong", {}, page.name),
    el("small", {}, inBrief(page.result)), el("div", {}, pageBadges(page)));
}

function documentView(row, record) {
  const facts = [counted(record.pages.length, "page"), record.language, ...(record.stamps ?? []), record.path];
  return [
    el("div", { class: "title" }, el("h2", {}, row.document), row.workspace && el("a", { href: `${row._folder}/mets.xml` }, "METS")),
    el("p", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
    cards(record),
    (record.parts ?? []).map((part) => [el("h3", {}, `Part from ${part.first} to ${part.last}`), cards(part)]),
    record.pages.filter((page) => page.failed).map((page) => el("p", { class: "notice" }, page.failed)),
    el("div", { class: "tiles" }, record.pages.map((page) => tile(row, page))),
  ];
}

async function pageView(row, record, key) {
  const index = record.pages.findIndex((page) => page.key === key), page = record.pages[index];
  if (!page) throw new Error(`${row.document} has no page ${key}.`);
  const step = (by, rel, label) => record.pages[index + by] && el("a", { rel, href: link(row._folder, record.pages[index + by].key) }, label);
  const exports = { "OCR-D-OCR": "PAGE", "OCR-D-OCR-ALTO": "ALTO", "OCR-D-OCR-TXT": "Text" };
  return [
    el("div", { class: "title" }, el("h2", {}, el("a", { href: link(row._folder) }, row.document), ` / ${page.name}`),
      Object.entries(exports).map(([group, label]) => page.files?.[group] && el("a", { href: `${row._folder}/${page.files[group]}` }, label)),
      step(-1, "prev", "← Previous"), step(1, "next", "Next →")),
    el("p", { class: "quiet" }, [`page ${index + 1} of ${record.pages.length}`, inBrief(page.result), page.language].filter(Boolean).join(" · ")),
    page.failed ? el("p", { class: "notice" }, page.failed)
      : pageViewer(await fetchScript(`${row._folder}/report/pages/${key}.js`), `${row._folder}/${page.picture}`),
  ];
}

let opened = {};

async function route() {
  const hash = location.hash, query = new URLSearchParams(hash.slice(1)), name = query.get("document");
  if (document.getElementById("total")) view.scroll = scrollY;
  document.getElementById("to-documents").classList.toggle("here", !name && !query.has("review"));
  document.getElementById("to-review").classList.toggle("here", query.has("review"));
  if (!name) {
    showTable(query.has("review"));
    return scrollTo(0, view.scroll);
  }
  try {
    const row = rows.find((row) => row._folder === name);
    if (!row) throw new Error(`There is no document ${name}.`);
    if (opened.row !== row) opened = { row, record: await fetchScript(`${row._folder}/report/document.js`) };
    const content = query.has("page") ? await pageView(row, opened.record, query.get("page")) : documentView(row, opened.record);
    if (hash === location.hash) show(content);
  } catch (error) {
    show(el("p", { class: "notice" }, error.message));
  }
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (rel && !event.altKey && !event.metaKey) document.querySelector(`a[rel=${rel}]`)?.click();
});
route();
