// Opens the evidence that a link points to.
const openTarget = () => document.querySelector("details:target")?.setAttribute("open", "");
addEventListener("load", openTarget);
addEventListener("hashchange", openTarget);

// On a phone, closes a drawer of contents once one of its links is chosen.
addEventListener("click", ({ target }) => {
  if (target.closest("a[href]")) target.closest("dialog[id$='sidebar-modal']")?.close();
});

// Marks each table, figure and equation that is wider than its column. paperlib.css labels those.
document.addEventListener("DOMContentLoaded", () => {
  const article = document.querySelector(".bd-article");
  if (!article) return;
  const selector = ".scrolls, .pst-scrollable-table-container, span.math, div.math mjx-container";
  // A formula's scrollWidth would count MathJax's invisible copy for screen readers.
  const overflows = (box) => box.querySelector("table, img, mjx-math")?.offsetWidth > box.clientWidth + 2;
  // A row's names are its heading cells, or else its first cell. They stick side by side, if they leave room.
  const keepRowNames = (box) => {
    const cells = [...box.querySelectorAll("tbody th, tbody td:first-child, thead th:first-child")];
    cells.forEach((cell) => cell.classList.remove("row-name"));
    const lefts = cells.map((cell) => cell.offsetLeft);
    const shift = Math.max(0, ...cells.map((cell, i) => lefts[i] + cell.offsetWidth - 0.6 * box.clientWidth));
    cells.forEach((cell, i) => {
      cell.style.left = `${lefts[i] - Math.min(shift, Math.max(...lefts))}px`;
      cell.classList.add("row-name");
    });
  };
  const mark = () => {
    const boxes = [...article.querySelectorAll(selector)];
    // All are measured before any is changed, since each change makes the browser lay out the page again.
    const tooWide = boxes.map(overflows);
    boxes.forEach((box, i) => box.classList.toggle("too-wide", tooWide[i]));
    boxes.filter((_, i) => tooWide[i]).forEach(keepRowNames);
  };
  // The article changes size when the window does, when MathJax has drawn and when a proof unfolds.
  new ResizeObserver(() => requestAnimationFrame(mark)).observe(article);
});
