// Search and sort for each long table. Without scripts, every row is simply shown.
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

for (const box of document.querySelectorAll(".long")) {
  const [search, status, more] = box.querySelector(".tools").children;
  const body = box.querySelector("tbody");
  const headers = [...box.querySelectorAll("th")];
  const rows = [...body.rows];
  const texts = new Map(rows.map((row) => [row, wordsOf(row)]));
  let inView = {{ rows_in_view }};

  function wordsOf(row) {
    return [...row.querySelectorAll(".words")].map((cell) => cell.textContent).join("\n").toLowerCase();
  }

  function refresh() {
    const wanted = search.value.trim().toLowerCase();
    let found = 0;
    for (const row of body.rows) row.hidden = !(texts.get(row).includes(wanted) && ++found <= inView);
    status.textContent = `${Math.min(found, inView).toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    more.hidden = found <= inView;
  }

  function sortBy(header, column) {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const numeric = rows.some((row) => row.cells[column].dataset.value);
    const order = (a, b) => {
      if (!numeric) return sign * byText(a.textContent, b.textContent);
      const [first, second] = [a.dataset.value, b.dataset.value];
      // An undefined score comes last, whichever way the others run.
      return first && second ? sign * (first - second) : !first - !second;
    };
    for (const row of [...rows].sort((a, b) => order(a.cells[column], b.cells[column]))) body.append(row);
    refresh();
  }

  headers.forEach((header, column) => {
    if (rows[0].cells[column].querySelector("svg")) return;
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(header, column));
  });
  search.addEventListener("input", refresh);
  more.addEventListener("click", () => {
    inView = Infinity;
    refresh();
  });
  search.parentElement.hidden = false;
  refresh();
}
