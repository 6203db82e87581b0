// Tidies Sphinx's search page: one hit for each page, and summaries with no TeX or code.
// For its summaries Sphinx fetches each page that it finds, which a browser refuses on disk.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

const { _performSearch: everyHit, htmlToText: wholeText } = Search;

// The best hit comes last.
Search._performSearch = (...query) =>
  everyHit(...query).filter(([page], i, hits) => hits.findLastIndex(([other]) => other === page) === i);

Search.htmlToText = (html, anchor) => {
  const page = new DOMParser().parseFromString(html, "text/html");
  page.querySelectorAll(".math").forEach((formula) => formula.replaceWith("…"));
  const unread = ".cell_input, summary, p.download, .bd-header-article, .onlyprint, .bd-sidebar-secondary";
  page.querySelectorAll(unread).forEach((part) => part.remove());
  return wholeText(page.documentElement.outerHTML, anchor);
};
