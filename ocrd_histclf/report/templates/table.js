// The lists of documents. All are sorted and filtered as data; only those scrolled to become elements.
const CHUNK = 100;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const coverImage = (src) => (src ? el("img", { src, loading: "lazy", alt: "" }) : el("i"));
const isGrave = ({ kind }) => ["failed", "unplaced", "unreadable", "unreliable"].includes(kind);
const doubtBadges = (entry) => entry.doubts.map((doubt) => badge(doubt.text, isGrave(doubt) ? "bad" : "warn"));

// A `sort` that begins with a minus descends.
function order(sort) {
  const key = sort.replace(/^-/, ""), sign = key === sort ? 1 : -1;
  const cell = (entry) => (key === "confidence" ? entry.confidence : tasks.includes(key) ? nameOf(entry.row[key]) : entry.row[key]);
  return (a, b) => {
    const [x, y] = [cell(a), cell(b)];
    if (x == null || y == null) return (x == null) - (y == null);
    return sign * (typeof x === "number" ? x - y : byName(x, y));
  };
}

function verdictCell(row, task) {
  const confidence = row[`${task}_confidence`], tick = el("small", { class: "good" }, "✓ checked");
  if (checkedIn(row).includes(task)) return el("td", {}, nameOf(row[task]) ?? "–", tick);
  if (confidence == null) return el("td", { class: "quiet" }, "–");
  if (row[task]) return el("td", {}, nameOf(row[task]), el("small", {}, percent(confidence)));
  return el("td", { class: "withheld" }, `${row[`${task}_shortlist`] ?? nameOf(row[`${task}_candidate`]) ?? ""}?`,
    el("small", {}, row.parts ? "withheld: see its parts" : `${percent(confidence)}, below its threshold`));
}

function dateCell(row) {
  if (row.year == null) return el("td", { class: "quiet" }, "–");
  return el("td", {}, row.year, row.not_before < row.not_after && el("small", {}, yearsOf(row)),
    checkedIn(row).includes("date") && el("small", { class: "good" }, "✓ checked"));
}

// Why a document is listed although its own cells do not say so.
function matchNote(match, query) {
  const part = match.first != null && `pages ${match.first} to ${match.last}: ${dotted(tasks.map((task) => nameOf(match[task])), match.year)}`;
  const reach = query.get("to") && match.year > query.get("to") ? `may be as early as ${match.not_before}`
    : query.get("from") && match.year < query.get("from") && `may be as late as ${match.not_after}`;
  return (part || reach) && badge(dotted(part, reach), "match");
}

function tableRow(entry, matches, query) {
  const { row } = entry, imprint = dotted(row.imprint_author, row.imprint_title, row.imprint_city, row.imprint_year);
  return el("tr", {},
    el("td", {}, el("a", { class: "name", href: link(entry), title: row.path }, coverImage(entry.cover), el("span", {}, entry.name)),
      imprint !== "" && el("small", { class: "imprint" }, imprint)),
    tasks.map((task) => verdictCell(row, task)), dateCell(row),
    el("td", {}, entry.confidence != null && [meter(entry.confidence), el("small", {}, percent(entry.confidence))]),
    el("td", {}, row.pages),
    el("td", {}, matches.map((match) => matchNote(match, query)), doubtBadges(entry), row.parts && badge("several parts"),
      query.has("review") ? entry.causes.map((cause) => el("small", { class: "cause" }, cause))
        : [row.language && badge(languageName(row.language)), row.stamps && badge(row.stamps)]));
}

function failedNotice(failed) {
  const dismiss = () => source.dismiss(failed).then(() => route(), (error) => message.append(` ${error.message}`));
  const message = notice(`Not opened: ${failed.cause} `, source.dismiss && button("Take off the list", dismiss));
  return message;
}

function listView(query, shownBefore) {
  const isReview = query.has("review"), entries = collection.documents.filter((entry) => !isReview || entry.doubts.length);
  const body = el("tbody"), total = el("p", { class: "quiet", id: "total", role: "status" }), more = button("Show more", extend);
  const bar = el("div"), years = el("div"), hits = el("div"), sorting = () => query.get("sort") ?? (isReview ? "" : "document");
  const columns = [["document", "document"], ...tasks.map((task) => [task, task]), ["year", "date"], ["confidence", "lowest confidence"], ["pages", "pages"]];
  const headings = columns.map(([key, title]) => el("th", { scope: "col" },
    button(title, () => { query.set("sort", sorting() === key ? `-${key}` : key); changed(); }, { name: key })));
  const clear = button("Clear the filters", () => { FILTERS.forEach((name) => query.delete(name)); reset("[name=name]"); }, { id: "clear" });
  const table = el("div", { class: "sheet" }, el("table", {}, el("thead", {}, el("tr", {}, headings, el("th", { scope: "col" }, "notes"))), body));
  let matches, searched = "";

  function extend() {
    body.append(...listed.slice(body.rows.length, body.rows.length + CHUNK).map((entry) => tableRow(entry, matches(entry), query)));
    more.hidden = body.rows.length === listed.length;
  }
  function refresh() {
    matches = matcher(query);
    listed = entries.filter((entry) => matches(entry).length);
    if (sorting()) listed.sort(order(sorting()));
    const pages = listed.reduce((sum, { row }) => sum + row.pages, 0), words = query.get("name")?.trim() ?? "";
    total.textContent = `${listed.length.toLocaleString("en")} of ${counted(entries.length, "document")}${isReview ? " to review" : ""}, `
      + `with ${counted(pages, "page")}${sorting() ? "" : "; the most doubtful first"}`;
    columns.forEach(([key], n) => { headings[n].ariaSort = sorting() === key ? "ascending" : sorting() === `-${key}` ? "descending" : null; });
    clear.hidden = !FILTERS.some((name) => query.has(name));
    table.hidden = !listed.length;
    refill(years, (query.has("from") || query.has("to")) && yearsHint());
    if (words !== searched) refill(hits, (searched = words) && source.hits(words));
    body.replaceChildren();
    extend();
  }
  function yearsHint() {
    const possibly = matcher(query, "possibly"), others = entries.filter((entry) => possibly(entry).length).length - listed.length;
    return hint(`A date is an estimated year with an interval. ${INTERVAL} `, others > 0 && [
      `Going by the interval, ${counted(others, "further document")} may lie in these years. `,
      button("Include them", () => { query.set("years", "possibly"); reset("[name=years]"); })]);
  }
  function changed() { setAddress(query); refresh(); }
  function reset(focused) { refill(bar, filterBar(entries, query, changed)).querySelector(focused).focus(); changed(); }

  refill(bar, filterBar(entries, query, changed));
  refresh();
  while (body.rows.length < Math.min(shownBefore, 20 * CHUNK, listed.length)) extend();
  new IntersectionObserver(([seen]) => seen.isIntersecting && body.isConnected && extend(), { rootMargin: "600px" }).observe(more);
  return { title: isReview ? "To review" : "Documents", content: [
    (collection.problems ?? []).map((problem) => notice(problem)), isReview && collection.failed.map(failedNotice),
    bar, years, el("div", { class: "title" }, total, clear), table, more, hits,
    tasks.length > 0 && el("p", { class: "quiet legend" }, `A label with a question mark was withheld as too unsure for a catalogue. ${WITHHELD}`)] };
}
