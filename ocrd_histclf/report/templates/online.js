// The source of the review: the API of `histclf review`.
const source = {
  async collection() {
    await saves;
    const collection = await request("api/collection");
    for (const entry of collection.documents) entry.folder = encodeURIComponent(entry.name);
    return collection;
  },
  async document(entry) {
    await saves;
    return loadDocument(entry);
  },
  async page(entry, { key }) {
    await saves;
    const page = await loadPage(entry, key);
    return [page, { ...page.image, url: page.image.whole, whole: null }];
  },
  dismiss: ({ input }) => request(`api/failed?${new URLSearchParams({ input })}`, "DELETE"),
  fields: fieldForms,
  transcribe,
  hits: searchHits,
};
