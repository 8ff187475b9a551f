// The list of documents. All rows are sorted and filtered as data; only those scrolled to become elements.
const CHUNK = 100;
const { rows, unopened } = collection;
const tasks = collection.tasks.filter((task) => rows.some((row) => `${task}_confidence` in row));
const withheld = (row) => tasks.filter((task) => `${task}_confidence` in row && !row[task]);
const labelOf = (row, task) => row[task] ?? (`${task}_confidence` in row ? "(withheld)" : "(none)");
const link = (folder, page) => `#${new URLSearchParams({ document: folder, ...(page && { page }) })}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;

for (const row of rows) {
  const confidences = tasks.map((task) => row[`${task}_confidence`]).filter((value) => value != null);
  row._confidence = confidences.length ? Math.min(...confidences) : undefined;
  row._words = [row.document, row.path, row.language, row.stamps].join(" ").normalize().toLowerCase();
  row._doubts = [
    row.failed > 0 && [`${counted(row.failed, "page")} failed`, "bad"],
    row.unreadable > 0 && [`${counted(row.unreadable, "page")} unreadable`, "bad"],
    row.unreliable > 0 && [`${counted(row.unreliable, "page")} over 30 % wrong`, "bad"],
    ...withheld(row).map((task) => [`${task} withheld`, "warn"]),
    (row.no_vote || (tasks.length > 0 && !confidences.length && row.failed < row.pages))
      && [NO_VOTE[row.no_vote] ?? "no labels", "warn"],
  ].filter(Boolean);
}

const view = { review: false, sort: "document", descending: false, filters: {}, scroll: 0 };

function passes(row) {
  const { search, from, to, least, most, labels = {} } = view.filters;
  const chosen = tasks.filter((task) => labels[task]);
  const confidence = chosen.length ? Math.min(...chosen.map((task) => row[`${task}_confidence`])) : row._confidence;
  return (!view.review || row._doubts.length > 0)
    && (!search || row._words.includes(search.trim().normalize().toLowerCase()))
    && chosen.every((task) => labelOf(row, task) === labels[task])
    && (!from || row.not_after >= Number(from)) && (!to || row.not_before <= Number(to))
    && (!least || Math.round(100 * confidence) >= Number(least)) && (!most || Math.round(100 * confidence) <= Number(most));
}

function order(a, b) {
  const [x, y] = [a[view.sort], b[view.sort]];
  if (x == null || y == null) return (x == null) - (y == null);
  return (view.descending ? -1 : 1) * (typeof x === "number" ? x - y : byName(x, y));
}

function verdictCell(row, task) {
  const confidence = row[`${task}_confidence`];
  if (confidence == null) return el("td", { class: "quiet" }, "–");
  return el("td", { class: !row[task] && "withheld" }, row[task] ?? `${row[`${task}_candidate`] ?? ""}?`, el("small", {}, percent(confidence)));
}

function tableRow(row) {
  const cover = row._cover ? el("img", { src: `${row._folder}/${row._cover}`, loading: "lazy", alt: "" }) : el("i");
  return el("tr", {},
    el("td", {}, el("a", { class: "name", href: link(row._folder), title: row.path }, cover, el("span", {}, row.document))),
    tasks.map((task) => verdictCell(row, task)),
    row.year == null ? el("td", { class: "quiet" }, "–") : el("td", {}, row.year, el("small", {}, `${row.not_before}–${row.not_after}`)),
    el("td", {}, row._confidence != null && [meter(row._confidence), el("small", {}, percent(row._confidence))]),
    el("td", {}, row.pages),
    el("td", {}, row._doubts.map(([text, kind]) => badge(text, kind)), row.parts && badge("several parts"),
      !view.review && [row.language && badge(row.language), row.stamps && badge(row.stamps)],
      view.review && (row._causes ?? []).map((cause) => el("small", { class: "cause", title: cause }, cause.replace(/^\S*\//, "")))));
}

function filterBar(refresh) {
  const { filters } = view;
  filters.labels ??= {};
  const field = (name, type, placeholder, label) => el("input", { name, type, placeholder, "aria-label": label,
    value: filters[name], oninput: (event) => { filters[name] = event.target.value; refresh(); } });
  const choice = (task) => {
    const counts = new Map();
    for (const row of rows) counts.set(labelOf(row, task), (counts.get(labelOf(row, task)) ?? 0) + 1);
    return el("select", { name: task, onchange: (event) => { filters.labels[task] = event.target.value; refresh(); } },
      el("option", { value: "" }, "all"),
      [...counts].sort((a, b) => b[1] - a[1]).map(([label, count]) =>
        el("option", { value: label, selected: filters.labels[task] === label }, `${label} (${count})`)));
  };
  const group = (title, ...controls) => el("label", {}, el("h3", {}, title), el("span", {}, controls));
  return el("div", { class: "filters" },
    group("search", field("search", "search", "name, path, language, stamp", "Search")),
    tasks.map((task) => group(task, choice(task))),
    group("years", field("from", "number", "from", "From the year"), field("to", "number", "to", "To the year")),
    group("confidence, %", field("least", "number", "from", "Least confidence"), field("most", "number", "to", "Most confidence")));
}

function showTable(review) {
  view.review = review;
  const head = el("tr"), body = el("tbody"), total = el("p", { class: "quiet", id: "total", role: "status" });
  const more = el("button", { onclick: extend }, "Show more");
  const columns = [["document", "document"], ...tasks.map((task) => [task, task]), ["year", "date"], ["_confidence", "lowest confidence"], ["pages", "pages"]];
  let found = [];

  function extend() {
    body.append(...found.slice(body.rows.length, body.rows.length + CHUNK).map(tableRow));
    view.shown = body.rows.length;
    more.hidden = body.rows.length === found.length;
  }
  function heading([key, title]) {
    const sort = () => { view.descending = view.sort === key && !view.descending; view.sort = key; refresh(); };
    return el("th", { "aria-sort": view.sort === key && (view.descending ? "descending" : "ascending") },
      el("button", { name: key, onclick: sort }, title));
  }
  function refresh() {
    found = rows.filter(passes).sort(order);
    const pages = found.reduce((sum, row) => sum + row.pages, 0);
    total.textContent = `${found.length.toLocaleString("en")} of ${counted(rows.length, "document")}, with ${counted(pages, "page")}`;
    head.replaceChildren(...columns.map(heading), el("th", {}, "notes"));
    body.replaceChildren();
    extend();
  }

  const shown = Math.min(view.shown ?? 0, 20 * CHUNK);
  refresh();
  while (body.rows.length < Math.min(shown, found.length)) extend();
  show(review && unopened.map((cause) => el("p", { class: "notice" }, `Not opened: ${cause}`)),
    filterBar(refresh), total, el("div", { class: "sheet" }, el("table", {}, el("thead", {}, head), body)), more);
  new IntersectionObserver(([entry]) => entry.isIntersecting && extend(), { rootMargin: "600px" }).observe(more);
}

document.getElementById("to-review").append(badge(rows.filter((row) => row._doubts.length).length + unopened.length, "warn"));
