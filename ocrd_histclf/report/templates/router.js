// Shows what the address names. `source` gives the data, from the folder's files or from the server.
const SITE = document.title, places = new Map();
let collection, tasks, opened = {}, address = null, visits = 0;
let listed = [];  // the documents of the last list, which Next and Previous follow

// A name with bytes that are not UTF-8 does not survive in an address, but its folder's quoted name does.
const link = ({ name, folder }, more) => `#${new URLSearchParams({ document: name.isWellFormed() ? name : folder, ...more })}`;

function setAddress(query) {
  history.replaceState(null, "", `#${query}`);
  address = location.hash;
  if (!["document", "review", "q"].some((name) => query.has(name))) document.getElementById("to-documents").href = `#${query}`;
}

function countDoubtful() {
  document.querySelector("#to-review .badge").textContent = collection.documents.filter((entry) => entry.doubts.length).length + collection.failed.length;
}

async function loadCollection() {
  collection = await source.collection();
  const columns = new Set(collection.documents.flatMap(({ row }) => Object.keys(row)));
  const found = [...columns].filter((column) => column.endsWith("_confidence")).map((column) => column.slice(0, -"_confidence".length));
  tasks = [...new Set([...vocabulary.tasks.filter((task) => found.includes(task)), ...found])];
  for (const { row, doubts } of collection.documents) {  // earlier releases did not say why a document has no labels
    const isUnlabelled = found.length && !tasks.some((task) => `${task}_confidence` in row);
    if (isUnlabelled && !doubts.length && !row.checked) doubts.push({ kind: "no-labels", text: "no labels" });
  }
  countDoubtful();
}

async function viewOf(query, place) {
  const name = query.get("document"), isList = name == null && !query.has("q");
  if (isList || !collection) await loadCollection();
  if (name == null) return isList ? listView(query, place.rows) : searchView(query);
  const entry = collection.documents.find((entry) => entry.name === name) ?? collection.documents.find((entry) => entry.folder === name);
  if (!entry) throw new Error(`There is no document ${name}.`);
  if (opened.entry !== entry || !query.has("page")) opened = { entry, view: await source.document(entry) };
  return query.has("page") ? pageView(entry, opened.view, query) : documentView(entry, opened.view);
}

async function route() {
  places.set(address, { scroll: scrollY, rows: document.querySelectorAll("tbody tr").length });
  const query = new URLSearchParams(location.hash.slice(1)), visit = ++visits;
  const place = (!query.has("document") && places.get(location.hash)) || { scroll: 0, rows: 0 };
  main.inert = true;  // keys that are typed ahead must not decide anything in the view that is being left
  const view = await viewOf(query, place).catch((error) => ({ title: "Error", content: notice(error.message) }));
  if (visit !== visits) return;
  const here = query.has("document") ? null : query.has("review") ? "to-review" : query.has("q") ? "to-search" : "to-documents";
  for (const tab of document.querySelectorAll("nav a[id]")) tab.ariaCurrent = tab.id === here ? "page" : null;
  if (here === "to-documents") document.getElementById(here).href = `#${query}`;
  address = location.hash;
  document.title = `${view.title} – ${SITE}`;
  document.body.classList.toggle("one-page", Boolean(view.isOnePage));
  refill(main, view.content).inert = false;
  main.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
  view.start?.();
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const rel = { n: "next", p: "prev" }[event.key];
  if (rel && !isTaken(event)) document.querySelector(`a[rel=${rel}]`)?.click();
});
route();
