const COLLATOR = new Intl.Collator("en", {numeric: true})
const WEEKDAY_PREFIX = /^[A-Z][a-z]{2} (?=\d{4}-)/

export function filterRows(rows, text) {
  const searchText = text.trim().toLowerCase()
  if (!searchText) return rows
  return rows.filter((row) => row.some((cell) => String(cell ?? "").toLowerCase().includes(searchText)))
}

/** Return the rows sorted by the cells at `columnIndex`, with blank cells last in both directions. */
export function sortRows(rows, columnIndex, isDescending) {
  const isBlank = (cell) => cell === null || cell === ""
  return rows.toSorted(({[columnIndex]: left}, {[columnIndex]: right}) => {
    if (isBlank(left) || isBlank(right)) return isBlank(left) - isBlank(right)
    const order = typeof left === "number" && typeof right === "number"
      ? left - right
      : COLLATOR.compare(String(left).replace(WEEKDAY_PREFIX, ""), String(right).replace(WEEKDAY_PREFIX, ""))
    return isDescending ? -order : order
  })
}
