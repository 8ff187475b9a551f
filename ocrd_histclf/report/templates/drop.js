// Sends a dropped file to the server and shows the answer.
const answers = el("div");
const chooser = el("input", { type: "file", accept: "image/*,.tif,.tiff,.jp2,.pdf", onchange: () => send(chooser.files[0]) });
show(el("label", { class: "drop" }, el("strong", {}, "Drop a scan here"), el("p", {}, "an image, a multi-page TIFF or a PDF"), chooser), answers);

async function send(file) {
  if (!file) return;
  const answer = el("div", {}, el("p", { class: "quiet", role: "status" }, `Reading ${file.name}…`));
  answers.replaceChildren(answer); // a late answer for an earlier file is then not shown
  const body = new FormData();
  body.append("file", file);
  try {
    const response = await fetch("analyse?preview=true", { method: "POST", body });
    const record = await response.json();
    if (!response.ok) throw new Error(record.detail);
    answer.replaceChildren(el("div", {}, el("h2", {}, file.name), cards(record),
      (record.failures ?? []).map((cause) => el("p", { class: "notice" }, cause)),
      record.pages.map((page) => pageViewer(page.layout, page.preview))));
  } catch (error) {
    answer.replaceChildren(el("p", { class: "notice" }, error.message));
  }
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => { event.preventDefault(); send(event.dataTransfer.files[0]); });
