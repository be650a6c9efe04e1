// A searchable table that displays its first rows until the user asks for all.
const INITIAL_ROW_COUNT = 30
const compareTexts = new Intl.Collator("en", {numeric: true}).compare

// A column has a `header` and `getText(row)`, and optionally `getSortKey(row)`, a `className` and `styleCell(cell, row)`.
class PagedTable {
  filterRow = () => true
  decorateRow = () => {}
  listHiddenTexts = () => []  // searched, but not displayed
  getRowNote = () => ""  // text in a line of its own below the row
  sortOrder = null  // {header, isDescending}
  rowLimit = INITIAL_ROW_COUNT

  constructor(section) {
    this.table = section.querySelector("table")
    this.pager = section.querySelector(".pager")
    this.searchInput = section.querySelector("input[type=search]")
    this.searchInput?.addEventListener("input", () => this.setRowLimit(INITIAL_ROW_COUNT))
    this.pager.querySelector("button").onclick = () => this.setRowLimit(Infinity)
  }

  setRows(rows, columns) {
    Object.assign(this, {rows, columns, searchTexts: new Map()})
    this.setRowLimit(INITIAL_ROW_COUNT)
  }

  setRowLimit(rowLimit) {
    this.rowLimit = rowLimit
    this.render()
  }

  getSearchText(row) {
    if (!this.searchTexts.has(row)) {
      const texts = [...this.columns.map(({getText}) => getText(row)), ...this.listHiddenTexts(row)]
      this.searchTexts.set(row, texts.join("\n").toLowerCase())
    }
    return this.searchTexts.get(row)
  }

  // Blank keys come last in either direction.
  listMatchingRows() {
    const query = this.searchInput?.value.trim().toLowerCase()
    const rows = this.rows.filter((row) => this.filterRow(row) && (!query || this.getSearchText(row).includes(query)))
    const column = this.columns.find(({header, getSortKey}) => getSortKey && header === this.sortOrder?.header)
    if (!column) return rows
    const sign = this.sortOrder.isDescending ? -1 : 1
    const isBlank = (key) => key === null || key === ""
    const compareKeys = (a, b) => isBlank(a) - isBlank(b) || sign * (typeof a === "string" ? compareTexts(a, b) : a - b)
    return rows.sort((a, b) => compareKeys(column.getSortKey(a), column.getSortKey(b)))
  }

  createHeaderCell({header, getSortKey, className = ""}) {
    const cell = Object.assign(document.createElement("th"), {className})
    if (!getSortKey) return Object.assign(cell, {textContent: header})
    const isSorted = this.sortOrder?.header === header
    if (isSorted) cell.ariaSort = this.sortOrder.isDescending ? "descending" : "ascending"
    const button = cell.appendChild(Object.assign(document.createElement("button"), {textContent: header}))
    button.onclick = () => {
      const columnIndex = cell.cellIndex
      this.sortOrder = {header, isDescending: isSorted && !this.sortOrder.isDescending}
      this.render()
      this.table.tHead.rows[0].cells[columnIndex].firstChild.focus()
    }
    return cell
  }

  createRows(row) {
    const tableRow = document.createElement("tr")
    for (const {getText, className = "", styleCell} of this.columns) {
      const cell = Object.assign(tableRow.insertCell(), {textContent: getText(row), className})
      styleCell?.(cell, row)
    }
    const tableRows = [tableRow]
    const note = this.getRowNote(row)
    if (note) {
      tableRows.push(Object.assign(document.createElement("tr"), {className: "row-note"}))
      Object.assign(tableRows[1].insertCell(), {textContent: note, colSpan: this.columns.length})
    }
    for (const element of tableRows) this.decorateRow(element, row)
    return tableRows
  }

  render() {
    const rows = this.listMatchingRows()
    this.table.tHead.rows[0].replaceChildren(...this.columns.map((column) => this.createHeaderCell(column)))
    const fragment = new DocumentFragment()
    for (const row of rows.slice(0, this.rowLimit)) fragment.append(...this.createRows(row))
    this.table.tBodies[0].replaceChildren(fragment)
    const isTruncated = rows.length > this.rowLimit
    this.pager.hidden = !isTruncated && (rows.length > 0 || !this.rows.length)
    this.pager.firstChild.textContent = isTruncated ? `The first ${this.rowLimit} of ${rows.length}.` : "No row matches."
    this.pager.querySelector("button").hidden = !isTruncated
  }
}
