// The source of the static report. Its data are scripts, as a browser lets a local page load no other files.
function deliver(content) { document.currentScript.content = content; }

function fetchScript(address) {
  return new Promise((resolve, reject) => {
    const script = el("script", { src: address,
      onload: () => { script.remove(); resolve(script.content); },
      onerror: () => reject(new Error(`${address} is missing: keep index.html beside its workspaces.`)) });
    document.head.append(script);
  });
}

const needsServer = (what) => hint(`${what} needs the server. Run `, el("code", {}, "histclf review"), " with this folder, and open the address it gives.");

const source = {
  isOffline: true,
  collection: async () => stored,
  async document(entry) {
    const record = await fetchScript(`${entry.folder}/report/document.js`);
    return { record, pages: record.pages };
  },
  async page(entry, page) {
    const reduced = "This is a reduced copy from an earlier release. The server, histclf review, shows the scan’s own pixels.";
    return [await fetchScript(`${entry.folder}/report/pages/${page.key}.js`), { url: `${entry.folder}/${page.picture}`, reduced }];
  },
  fields: (_, view) => ({ content: [cards(view.record), needsServer("Confirming or correcting")] }),
  transcribe: () => ({}),
  hits: () => needsServer("Searching the text of the pages"),
};
