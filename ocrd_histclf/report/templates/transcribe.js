// Lets her confirm and correct the lines and the stamps' names in a viewer.
const LINE_KEYS = { Enter: "edit; save and go on", c: "confirm", u: "undo", d: "most doubtful line" };
const OLD_LETTERS = ["ſ", "ꝛ", "\u0364", "\u0303", "\u0304", "ꝯ", "ꝰ", "ꝑ", "ꝓ", "ꝗ", "⁊", "æ", "ß", "⸗"];

function letterButtons(input) {
  const insert = (letter) => { input.setRangeText(letter, input.selectionStart, input.selectionEnd, "end"); input.focus(); };
  return OLD_LETTERS.map((letter) => button(/\p{Mn}/u.test(letter) ? `◌${letter}` : letter, () => insert(letter), { class: "letter" }));
}

function fitHeight(input) {
  input.style.height = "0";
  input.style.height = `${input.scrollHeight + 2}px`;
}

function transcribe(viewer, entry, key, page) {
  const saver = saverOf(entry, page.revision), passed = new Set();
  const change = (field, { id, outline }, value) => [{ field, page: key, id, outline, value }];
  const following = (item) => viewer.lines[viewer.lines.indexOf(item) + 1];
  const redraw = (item) => item.row.querySelector("form") || drawLine(item);

  async function decide(item, text) {
    const { line } = item, before = { text: line.text, checked: line.checked };
    Object.assign(line, { text, checked: new Date().toISOString() });
    drawLine(item);
    item.row.dataset.note = "saving…";
    const { error, keys } = await saver.decide(change("text", line, text), `the line “${text}” on page ${key}`);
    Object.assign(line, error ? before : { decision: keys[0] });
    redraw(item);
  }
  async function undo(item = viewer.selected) {
    await saves;
    if (!item?.line.decision || (await saver.undo(item.line.decision, "a line")).error) return;
    const now = await loadPage(entry, key);
    Object.assign(item.line, now.regions.flatMap((region) => region.lines).find(({ id }) => id === item.line.id));
    redraw(item);
  }
  function confirm(item = viewer.selected) {
    if (!item) return;
    if (!item.line.checked && item.line.text) decide(item, item.line.text);
    viewer.select(following(item));
  }
  function edit(item = viewer.selected ?? viewer.lines[0]) {
    if (!item) return;
    viewer.select(item, { enlarge: true });
    if (!item.row.querySelector("form")) refill(item.row, lineForm(item));
    const input = item.row.querySelector("textarea");
    fitHeight(input);
    input.focus();
    item.row.querySelector("form").scrollIntoView({ block: "nearest" });
  }
  function lineForm(item) {
    const text = item.line.text ?? "", what = () => `the line “${input.value}” on page ${key}`;
    const input = el("textarea", { dir: "auto", spellcheck: "false", "aria-label": "The line’s text", oninput: () => fitHeight(input) }, text);
    const close = () => { item.row.focus(); drawLine(item); };
    input.setSelectionRange(text.length, text.length);
    const form = el("form", {
      onsubmit(event) {
        event.preventDefault();
        close();
        if (input.value !== text || (text && !item.line.checked)) decide(item, input.value.replace(/\s+/g, " ").trim());
        if (following(item)) edit(following(item));
      },
      onkeydown(event) {
        const by = { ArrowUp: -1, ArrowDown: 1 }[event.key], other = viewer.lines[viewer.lines.indexOf(item) + by];
        event.stopPropagation();
        if (event.key === "Escape") close();
        else if (event.key === "Enter" && event.target === input && !event.isComposing) { event.preventDefault(); form.requestSubmit(); }
        else if (other) { event.preventDefault(); edit(other); }
      },
      // A form with changes stays open, so that nothing typed is lost.
      onfocusout: () => setTimeout(() => input.isConnected && input.value === text && !item.row.contains(document.activeElement) && drawLine(item)),
    }, input, el("div", { class: "actions" }, el("button", {}, "Save"), button("Cancel", close), letterButtons(input)));
    return Object.assign(form, { unsent: () => input.value !== text && what() });
  }
  function mostDoubtful() {
    const open = viewer.lines.filter(({ line }) => !line.checked);
    if (open.every((item) => passed.has(item))) passed.clear();
    const [item] = open.filter((item) => !passed.has(item)).sort((a, b) => (a.line.confidence ?? 0) - (b.line.confidence ?? 0));
    passed.add(item);
    viewer.select(item, { enlarge: true });
  }
  function stampForm({ stamp, card }) {
    const input = el("input", { value: stamp.name, "aria-label": "The stamp’s name", placeholder: "its owner’s name" });
    const undoing = button("Undo", async () => {
      if (!(await saver.undo(stamp.decision, "a stamp’s name")).error) show({ name: stamp.machine, checked: null, decision: null });
    });
    function show(now) {
      Object.assign(stamp, now);
      refill(card.querySelector("strong"), stamp.name || "Stamp", checkedBadge(stamp.checked));
      input.value = stamp.name ?? "";
      undoing.hidden = !stamp.decision;
    }
    async function onsubmit(event) {
      event.preventDefault();
      const name = input.value, { keys } = await saver.decide(change("stamp", stamp, name), `the stamp “${name}” on page ${key}`);
      if (keys) show({ name, checked: new Date().toISOString(), decision: keys[0] });
    }
    show({});
    const form = card.lastChild.appendChild(el("form", { class: "actions", onsubmit }, input, el("button", {}, "Save"), undoing));
    form.unsent = () => input.value !== (stamp.name ?? "") && !unsaved && `the stamp “${input.value}” on page ${key}`;
  }

  viewer.stamps.forEach(stampForm);
  viewer.reading.prepend(...unplacedNotices(page.unplaced, saver));
  for (const item of viewer.lines) item.row.addEventListener("dblclick", (event) => event.target.closest("form") || edit(item));
  Object.assign(viewer.keys, { Enter: () => edit(), c: () => confirm(), u: () => undo(), d: mostDoubtful });
  fill(viewer.tools, {}, [viewer.lines.length > 0 && el("span", { class: "zoom" },
    button("Edit", viewer.keys.Enter), button("Confirm", viewer.keys.c), button("Undo", viewer.keys.u), button("Doubtful", mostDoubtful))]);
  return LINE_KEYS;
}
