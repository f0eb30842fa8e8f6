// Sorts, filters and unfolds the table of shaders. Each shader is a <tbody> of two rows.
const table = document.getElementById("shaders");
const headings = [...table.tHead.rows[0].cells];
const TEXT_COLUMNS = 2;
const cell = (shader, column) => shader.rows[0].cells[column].textContent;

function sortBy(column) {
  const sign = headings[column].ariaSort === "ascending" ? -1 : 1;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = sign > 0 ? "ascending" : "descending";
  const number = (text) => parseFloat(text) || 0;
  const compare = column < TEXT_COLUMNS ? (a, b) => a.localeCompare(b) : (a, b) => number(a) - number(b);
  const shaders = [...table.tBodies].sort((a, b) => sign * compare(cell(a, column), cell(b, column)));
  for (const shader of shaders) table.append(shader);
}

headings.forEach((heading, column) => heading.addEventListener("click", () => sortBy(column)));

for (const shader of table.tBodies) {
  const [line, view] = shader.rows;
  line.addEventListener("click", () => {
    view.hidden = !view.hidden;
    line.querySelector("button").ariaExpanded = !view.hidden;
  });
}

document.querySelector("input").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const shader of table.tBodies)
    shader.hidden = !`${cell(shader, 0)} ${cell(shader, 1)}`.toLowerCase().includes(wanted);
});
