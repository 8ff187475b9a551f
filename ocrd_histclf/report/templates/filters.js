// The filters of a list. They are kept in its address, as `query`, and nowhere else.
const WITHHELD_LABEL = "(withheld)", NO_LABEL = "(none)";
const FILTERS = ["name", "label", "from", "to", "years", "least", "most"];
const YEAR_RULES = {
  "": ["by the year shown", (row) => [row.year, row.year]],
  possibly: ["possibly: the interval reaches in", (row) => [row.not_after, row.not_before]],
  surely: ["surely: the whole interval", (row) => [row.not_before, row.not_after]],
};

const folded = (text) => text.normalize().toLowerCase();
const checkedIn = (row) => (row.checked ?? "").split("; ");
const labelOf = (row, task) => row[task] ?? (`${task}_confidence` in row && !checkedIn(row).includes(task) ? WITHHELD_LABEL : NO_LABEL);
const chosenLabels = (query, task) => query.getAll("label").filter((pair) => pair.startsWith(`${task}:`)).map((pair) => pair.slice(task.length + 1));

// A withheld label counts where all of its shortlist is asked for: "Fraktur or Schwabacher" is blackletter.
const hasLabel = (row, task, labels) => labels.includes(labelOf(row, task))
  || (!row[task] && Boolean(row[`${task}_shortlist`]?.split(" or ").every((name) => labels.some((label) => nameOf(label) === name))));

// A volume's parts as rows. What was decided for the volume holds for each part.
function partRows({ row, parts }) {
  const fields = checkedIn(row).flatMap((field) => (["date", "imprint_year"].includes(field) ? ["year", "not_before", "not_after"] : [field, `${field}_shortlist`]));
  return (parts ?? []).map((part) => ({ ...part, checked: row.checked, ...Object.fromEntries(fields.map((field) => [field, row[field]])) }));
}

// A function that gives those of a document's rows that pass: its own, or else those of its parts.
function matcher(query, years = query.get("years")) {
  const chosen = tasks.map((task) => [task, chosenLabels(query, task)]).filter(([, labels]) => labels.length);
  const [from, to, least, most] = ["from", "to", "least", "most"].map((name) => (query.get(name) ? Number(query.get(name)) : null));
  const within = (late, early, first, last) => (first == null || late >= first) && (last == null || early <= last);
  const words = folded(query.get("name") ?? "").trim(), [, ends] = YEAR_RULES[years] ?? YEAR_RULES[""];
  function passes(row) {
    const shares = (chosen.length ? chosen.map(([task]) => task) : tasks).map((task) => row[`${task}_confidence`]).filter((share) => share != null);
    const confidence = shares.length ? Math.round(100 * Math.min(...shares)) : undefined;
    return chosen.every(([task, labels]) => hasLabel(row, task, labels)) && within(...ends(row), from, to) && within(confidence, confidence, least, most);
  }
  return (entry) => {
    const { row } = entry;
    if (words) entry.words ??= folded(dotted(entry.name, row.path, row.language, languageName(row.language), row.stamps,
      Object.keys(row).filter((column) => column.startsWith("imprint_")).map((column) => row[column])));
    if (words && !entry.words.includes(words)) return [];
    const parts = partRows(entry), isByParts = parts.length > 0 && (from != null || to != null);
    return !isByParts && passes(row) ? [row] : parts.filter(passes);
  };
}

function labelChooser(task, entries, query, changed) {
  const counts = new Map(chosenLabels(query, task).map((label) => [label, 0]));
  for (const entry of entries) {
    for (const label of new Set([entry.row, ...partRows(entry)].map((row) => labelOf(row, task)))) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  const summary = el("summary"), groups = Object.entries(vocabulary.groups[task] ?? {});
  const options = [...groups, ...[...counts].sort((a, b) => b[1] - a[1]).map(([label, count]) => [`${nameOf(label)} (${count})`, [label], label])];
  const boxes = options.map(([text, labels, value]) => el("input", { type: "checkbox", value: value ?? text, onchange(event) {
    for (const label of labels) {
      query.delete("label", `${task}:${label}`);
      if (event.target.checked) query.append("label", `${task}:${label}`);
    }
    update();
    changed();
  } }));
  function update() {
    let chosen = chosenLabels(query, task);
    options.forEach(([, labels], n) => { boxes[n].checked = labels.every((label) => chosen.includes(label)); });
    for (const [name, labels] of groups) {
      if (labels.every((label) => chosen.includes(label))) chosen = [name, ...chosen.filter((label) => !labels.includes(label))];
    }
    summary.textContent = `${capital(task)}: ${chosen.map(nameOf).join(", ") || "all"}`;
    summary.classList.toggle("set", chosen.length > 0);
  }
  update();
  const chooser = el("details", { class: "chooser", name: "chooser", "data-task": task,
    onkeydown: (event) => { if (event.key === "Escape") { chooser.open = false; summary.focus(); } } },
  summary, el("div", {}, options.map(([text], n) => el("label", {}, boxes[n], text))));
  return chooser;
}
addEventListener("click", (event) => {
  for (const chooser of document.querySelectorAll(".chooser[open]")) chooser.open = chooser.contains(event.target);
});

function filterBar(entries, query, changed) {
  function set({ target: { name, value } }) {
    if (value) query.set(name, value); else query.delete(name);
    changed();
  }
  const field = (name, type, placeholder, label) => el("input", { name, type, placeholder, "aria-label": label, value: query.get(name), oninput: set });
  return el("div", { class: "filters", role: "search" },
    field("name", "search", "Name, imprint, stamp, word", "Name, imprint, stamp or word"),
    tasks.map((task) => labelChooser(task, entries, query, changed)),
    el("span", {}, "Years", field("from", "number", "from", "From the year"), field("to", "number", "to", "To the year"),
      el("select", { name: "years", "aria-label": "How years are compared", onchange: set },
        Object.entries(YEAR_RULES).map(([value, [text]]) => el("option", { value, selected: value === query.get("years") }, text)))),
    el("span", {}, "Confidence, %", field("least", "number", "from", "Least confidence"), field("most", "number", "to", "Most confidence")));
}
