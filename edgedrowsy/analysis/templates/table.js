// A table that sorts and turns pages, and downloads as CSV.

const MOST_PRINTED = 200
const collator = new Intl.Collator("en", {numeric: true})

function download(name, rows) {
  // A spreadsheet would run text that starts like a formula.
  const cell = value => typeof value !== "string" ? value ?? "" : `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`
  const text = "\ufeff" + rows.map(row => row.map(cell).join(",") + "\r\n").join("")
  html("a", {href: URL.createObjectURL(new Blob([text], {type: "text/csv"})), download: name}).click()
}

// A column has a `head` and a `cell`, and `by` if it sorts. Rows come in the order of `sorted`.
function table(host, {name, columns, size, sorted, empty, printed = size}) {
  columns = columns.filter(Boolean)
  let given = [], rows = [], first = 0, shown = size, by = sorted, falling = !!sorted.number, touched = false
  const heads = columns.map(column => html("th", {scope: "col", "data-head": column.head, class: column.number ? "number" : column.by ? null : "plain"},
    column.by ? html("button", {onclick: () => sort(column)}, column.head) : column.head))
  const body = html("tbody"), status = html("span", {class: "note", role: "status"})
  const grid = html("table", {"aria-label": name}, html("thead", {}, html("tr", {}, heads)), body)
  const turners = [["Previous", -1], ["Next", 1]].map(([word, step]) => html("button", {class: "screen", "aria-label": `${word} ${name.toLowerCase()}`, onclick() {
    if (this.ariaDisabled !== "true") draw(first + step * size)
  }}, word))
  host.append(grid, html("div", {class: "bar"}, status, turners))

  function sort(column) {
    falling = column === by ? !falling : !!column.number
    by = column, touched = true
    show(given)
  }

  function show(newRows) {
    rows = given = newRows
    if (touched) {
      const compare = (a, b) => typeof a === "string" ? collator.compare(a, b) : a - b
      rows = given.map(row => [by.by(row), row])
        .sort(([a], [b]) => (a == null) - (b == null) || (a == null ? 0 : falling ? compare(b, a) : compare(a, b)))
        .map(([, row]) => row)
    }
    heads.forEach((head, index) => head.ariaSort = columns[index] !== by ? null : falling ? "descending" : "ascending")
    draw(0)
  }

  function draw(from) {
    const page = rows.slice(first = from, from + shown)
    body.replaceChildren(...page.map(row => html("tr", {id: row.id, tabindex: row.id && -1}, columns.map(column =>
      html("td", {class: column.number ? "number" : column.wide ? "wide" : null, "data-head": column.head}, column.cell(row))))))
    const isWhole = page.length === rows.length, order = touched ? `by ${by.head.toLowerCase()}` : "the gravest first"
    grid.hidden = !rows.length
    status.textContent = !rows.length ? empty : isWhole ? "" : `${count(from + 1)}–${count(from + page.length)} of ${count(rows.length)}` + (sorted.isNeutral ? "" : `, ${order}`)
    turners.forEach((button, next) => fill(button, {"aria-disabled": next ? from + size >= rows.length : !from}).hidden = isWhole)
  }

  let left = 0
  addEventListener("beforeprint", () => { left = first, shown = Math.min(printed, MOST_PRINTED), draw(printed > size ? 0 : first) })
  addEventListener("afterprint", () => { shown = size, draw(left) })
  return {show, rows: () => rows, turnTo: row => draw(rows.indexOf(row) - rows.indexOf(row) % size)}
}
