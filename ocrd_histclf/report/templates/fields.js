// The review of a document: a form for each field, with the machine's reasons, and the most similar checked documents.
const FIELD_KEYS = { Enter: "save and go on", "1 2 3": "take a candidate", "Ctrl+Enter": "save all labels and the date, then the next document",
  Esc: "leave the field", "n p": "next and previous document" };
// An estimate is not confirmed along with the rest if the field that it depends on has been corrected.
const DEPENDS_ON = { script: "medium", font: "medium", date: "imprint_year" };
const PLACEHOLDERS = { date: "1640, 1605-1680, 15th century", language: "lat, ger", stamps: "names, with ; between them" };

function valueInWords(value, isLabel = true) {
  if (Array.isArray(value)) return value.join("; ");
  if (value?.year) return yearsOf(value);
  return value?.name ?? String((isLabel ? nameOf(value) : value) ?? "");
}

// A label may be given by the start of its name, if only one begins so.
function labelTyped(text, labels) {
  const typed = text.toLowerCase(), spellings = ({ label, name }) => [label.toLowerCase(), name.toLowerCase()];
  const begun = labels.filter((known) => spellings(known).some((spelling) => spelling.startsWith(typed)));
  return (begun.find((known) => spellings(known).includes(typed)) ?? (begun.length === 1 ? begun[0] : { label: text })).label;
}

function fieldForm(entry, field, saver, { onSaved, onDone }) {
  const name = field.field, labels = collection.labels[name], id = `field-${encodeURIComponent(name)}`;
  const inWords = (value) => valueInWords(value, Boolean(labels)), candidates = field.candidates.slice(0, 3);
  const input = el("input", { id, name, autocomplete: "off", spellcheck: "false", list: labels && `${id}-labels`,
    placeholder: field.shortlist.length > 1 ? `${shortlistOf(field)}?` : PLACEHOLDERS[name] ?? (field.withheld && "withheld"),
    onfocus: () => input.select(),
    onkeydown(event) {
      const candidate = candidates[Number(event.key) - 1], isUntouched = input.selectionEnd - input.selectionStart === input.value.length;
      if (event.key === "Escape") form.focus();
      if (candidate && isUntouched && !(event.ctrlKey || event.altKey || event.metaKey)) { event.preventDefault(); take(candidate); }
    } });
  const state = el("span"), actions = el("div", { class: "actions" }), problem = el("div", { role: "alert" }), machine = el("p");
  const pageLinks = ({ pages }) => pages.length > 0 && el("span", { class: "pages" }, "first on page ",
    pages.slice(0, 6).map((key) => [el("a", { href: link(entry, { page: key }) }, entry.numbers.get(key)), " "]));
  const form = el("form", { class: "card field", tabindex: -1, onsubmit: (event) => { event.preventDefault(); enter(); } },
    el("h3", {}, el("label", { for: id }, fieldName(name)), state), input,
    labels && el("datalist", { id: `${id}-labels` }, labels.map((known) => el("option", { value: known.name }))), problem, actions, machine,
    candidates.map((candidate, n) => candidateRow(button([el("kbd", {}, n + 1), " ", candidate.name], () => take(candidate), { class: "plain" }),
      candidate.confidence, entry.numbers.size > 1 && pageLinks(candidate))),
    field.withheld && el("p", { class: "warn" }, withheldBecause(field.withheld)),
    field.support.map((text) => el("p", {}, sentence(text))));
  let shown = "", sent = null;
  form.unsent = () => input.value !== shown && input.value !== sent && `${name} “${input.value}”`;

  function update(now) {
    field = now;
    if (input.value === shown && shown !== inWords(field.value)) input.value = inWords(field.value);
    shown = inWords(field.value);
    form.classList.toggle("withheld", isDoubtful());
    refill(state, checkedBadge(field.checked));
    const hadFocus = actions.contains(document.activeElement), differs = field.checked && inWords(field.machine) !== shown;
    refill(actions, el("button", {}, "Save"), field.checked ? button("Undo", undo) : (labels || shown) && button("None", () => decide(null)));
    const hasSpan = field.value?.not_before < field.value?.not_after;
    refill(machine, hasSpan && `Most likely ${field.value.year}. `, differs && `The machine’s: ${inWords(field.machine) || (field.withheld ? "withheld" : "none")}.`);
    if (hadFocus) input.focus();
  }
  const isDoubtful = () => !field.checked && (Boolean(field.withheld) || entry.doubts.some(({ text }) => text.startsWith(`${name}:`)));
  // An untouched field keeps its whole value, such as a date's year. Undefined for one that is empty and untouched.
  function typed() {
    const text = input.value.trim();
    if (text === shown) return field.value ?? undefined;
    return !text ? null : labels ? labelTyped(text, labels) : text;
  }
  async function decide(value, isNew = false) {
    const isRefused = (error) => error.status === 422 && form.isConnected, [change, accept] = prepare(value);
    const { error } = await saver.decide([{ ...change, new_label: isNew }], `${name} “${inWords(value)}”`, isRefused);
    refill(problem, error && isRefused(error) && notice(sentence(error.message), " ",
      labels && !isNew && button("Add it as a new label", () => decide(value, true))));
    if (error) return isRefused(error) && input.focus();
    accept();
    onSaved();
  }
  // The change to send, and a function that shows it once it is saved, unless she has typed on.
  function prepare(value, checked = new Date().toISOString()) {
    const text = sent = input.value;
    return [{ field: name, value }, () => {
      if (input.value === text) input.value = shown;
      update({ ...field, value, checked });
    }];
  }
  async function undo() {
    const [, accept] = prepare(field.machine, null);
    if ((await saver.undo(name, name)).error) return;
    accept();
    onSaved();
  }
  function take(candidate) { input.value = candidate.name; enter(); }
  function enter() {
    if (typed() !== undefined && !(field.checked && input.value === shown)) decide(typed());
    onDone(api);
  }
  const api = { name, form, input, update, typed, prepare, isDoubtful,
    isCorrected: () => input.value !== inWords(field.machine), isMain: Boolean(labels) || name === "date",
    isEdited: () => input.value !== shown, isOpen: () => !field.checked && (field.value != null || Boolean(field.withheld)) };
  update(field);
  return api;
}

function similarDocuments(view) {
  const item = (other) => el("a", { class: "name", href: link(other) }, coverImage(other.cover), el("span", {}, other.name,
    el("small", {}, dotted(`${percent(other.similarity)} alike`, Object.entries(other.checked)
      .filter(([field]) => field in collection.labels || field === "date").map(([, value]) => valueInWords(value))))));
  return [el("h3", {}, "Similar documents that have been checked"),
    view.similar.length ? el("div", { class: "similar" }, view.similar.map(item)) : el("p", { class: "quiet" }, "None yet.")];
}

const decisionInWords = (decision) => dotted(moment(decision.time), decision.page && `page ${decision.page}`,
  `${decision.field}: ${decision.undo ? "undone" : valueInWords(decision.value, !decision.page) || "none"}`);

const unplacedNotices = (decisions, saver) => decisions.map((decision) =>
  notice(`The page was done again, and nothing lies where this was decided: ${decisionInWords(decision)} `,
    button("Undo", async () => (await saver.undo(decision.key, decision.field)).error || route())));

function fieldForms(entry, view) {
  entry.numbers = new Map(view.pages.map((page, n) => [page.key, n + 1]));
  const saver = saverOf(entry, view.revision), history = el("ol"), next = () => document.querySelector("a[rel=next]");
  const showHistory = (now) => refill(history, now.history.map((decision) => el("li", {}, decisionInWords(decision))));
  async function onSaved() {
    const last = saves, now = !unsaved && await loadDocument(entry).catch(() => null);
    if (!now || last !== saves) return;
    for (const field of now.fields) forms.find(({ name }) => name === field.field)?.update(field);
    showHistory(now);
  }
  function onDone(done) {
    const later = forms.slice(forms.indexOf(done) + 1).find((form) => form.isOpen() || (!done.isMain && form.input.offsetParent));
    (later?.input ?? next() ?? document.getElementById("to-review")).focus();
  }
  async function saveAll() {
    const isOutdated = ({ name }) => forms.some((other) => other.name === DEPENDS_ON[name] && other.isCorrected());
    const chosen = forms.filter((form) => form.typed() !== undefined && (form.isEdited() || (form.isMain && form.isOpen() && !isOutdated(form))));
    const prepared = chosen.map((form) => form.prepare(form.typed())), changes = prepared.map(([change]) => change);
    const what = changes.map(({ field, value }) => `${field} “${valueInWords(value)}”`).join(", ");
    if (changes.length && (await saver.decide(changes, what)).error) return;
    for (const [, accept] of prepared) accept();
    await onSaved();
    if (element.isConnected) (next() ?? document.getElementById("to-review")).click();
  }
  const forms = view.fields.map((field) => fieldForm(entry, field, saver, { onSaved, onDone }));
  const isGiven = (form, n) => form.isOpen() || view.fields[n].checked;
  const given = forms.filter(isGiven), others = forms.filter((form) => !given.includes(form));
  forms.sort((a, b) => given.includes(b) - given.includes(a) || b.isDoubtful() - a.isDoubtful());
  const grid = (chosen) => el("div", { class: "cards" }, forms.filter((form) => chosen.includes(form)).map(({ form }) => form));
  const onkeydown = (event) => { if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) { event.preventDefault(); saveAll(); } };
  const element = el("div", { onkeydown }, unplacedNotices(view.unplaced, saver), grid(given),
    el("p", {}, button("Save all labels and the date, and go on", saveAll, { class: "primary" })), keyHelp(FIELD_KEYS),
    forms.some((form) => form.isDoubtful()) && el("p", { class: "quiet" }, WITHHELD),
    others.length > 0 && el("details", { id: "empty-fields", open: !given.length && "" },
      el("summary", {}, "Empty fields, such as the imprint"), grid(others)),
    el("details", {}, el("summary", {}, "History of decisions"), showHistory(view)), similarDocuments(view));
  return { content: element, start: () => (forms.find((form) => form.isOpen()) ?? forms[0]).input.focus({ preventScroll: true }) };
}
