// The pages that have the words, fetched from the server some at a time. A hit's address says where to mark it.
const HIT_PAGES = 25;

function hitPage(hits) {
  const [{ document: name, key, number, page }] = hits, entry = { name };
  const address = (hit) => link(entry, { page: key, line: hit.line, spans: hit.spans.join("_"), boxes: hit.boxes.join("_") });
  return el("li", {}, coverImage(`${encodeURIComponent(name)}/report/thumbnails/${encodeURIComponent(key)}.jpg`),
    el("div", {}, el("strong", {}, name), el("small", {}, ` page ${number}`, page !== String(number) && ` (${page})`),
      hits.map((hit) => el("a", { class: "words", dir: "auto", href: address(hit) }, marked(hit.text, hit.spans)))));
}

function searchHits(words) {
  const status = el("p", { class: "quiet", role: "status" }, "Searching the text…"), list = el("ol", { class: "hits" });
  const more = button("Show more pages", load, { hidden: true });
  let offset = 0;
  async function load() {
    if (!list.isConnected) return;
    more.disabled = true;
    try {
      const found = await request(`api/search?${new URLSearchParams({ q: words, offset, limit: HIT_PAGES })}`);
      const pages = [...Map.groupBy(found.hits, (hit) => `${hit.document}/${hit.key}`).values()].map(hitPage);
      list.append(...pages);
      if (offset) pages[0]?.querySelector("a").focus();
      status.textContent = `${counted(found.pages, "page")} with “${words}” in the text`;
      offset = found.next;
    } catch (error) {
      status.textContent = sentence(error.message);
    }
    more.hidden = !offset;
    more.disabled = false;
  }
  setTimeout(load, 150);  // by then, further typing has replaced this list
  return [status, list, more];
}
